#!/bin/sh
# commands.sh PLAINFAULT SAMPLES HAS_OPENCL
set -eux
plainfault=$1 samples=$2 has_opencl=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# refuses MESSAGE ARGUMENTS...
refuses() {
  expected=$1 status=0
  shift
  "$plainfault" "$@" >out 2>err || status=$?
  test "$status" = 2
  test ! -s out
  test "$(cat err)" = "plainfault: $expected"
}

"$plainfault" report "$samples/record-1.json" | diff "$samples/record-1.txt" -
cp "$samples/record-1.json" "node é.json"
"$plainfault" report "$samples/record-1.json" "node é.json" | grep -x '  process  node é.json'
refuses 'cannot read "none.json": No such file or directory' report "node é.json" none.json

"$plainfault" devices | grep -E '^vulkan-1.1 +- +1.0 GiB +4096 +4096 +256$'
if [ -w /dev/full ]; then
  "$plainfault" devices 2>&1 >/dev/full | grep -x 'plainfault: cannot write the output'
fi
"$plainfault" devices Apple2 --save phone.json
"$plainfault" devices phone.json | grep -E '^max_2d_width +8192$'
refuses 'cannot read "phone.json": it is not a record, which has the fields "format" and "faults"' \
  report phone.json

if [ "$has_opencl" = 1 ]; then
  "$plainfault" devices | grep '^opencl:0 '
  "$plainfault" devices opencl:0 --save real.json
  "$plainfault" devices real.json | grep -E '^total_bytes +[0-9.]+ [MGT]iB$'
  mkdir no_drivers
  export OCL_ICD_VENDORS="$scratch/no_drivers"
  "$plainfault" devices | grep -E '^opencl +no devices$'
  refuses 'there is no device "opencl:0": opencl has 0, numbered from 0' devices opencl:0
fi
