#!/bin/sh
# command.sh PLAINFAULT GLSLANG INCLUDE
set -eux
plainfault=$1 glslang=$2 include=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# compile STATEMENTS OPTIONS... puts the statements on line 10 of a.comp, and makes a.raw.
compile() {
  cat >a.comp <<END
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_memory_scope_semantics : require
#include "plainfault/kernel.h"
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Data { int x[]; };
PF_CHANNEL(faults, 0, 1, 7);
void main() {
$1
}
END
  shift
  "$glslang" --quiet -V "-I$include" "$@" a.comp -o a.raw
}

# needs ENVIRONMENT WORDS: the pass gives a valid module with just these capabilities and extensions.
needs() {
  "$plainfault" spirv a.raw -o a.spv
  spirv-val --target-env "$1" a.spv
  test "$(spirv-dis a.spv | sed -nE 's/.*Op(Capability|Extension) //p' | xargs)" = "$2"
}

# refuses FILE REASON
refuses() {
  status=0
  "$plainfault" spirv "$1" -o refused.spv 2>err || status=$?
  test "$status" = 2
  test ! -e refused.spv
  test "$(cat err)" = "plainfault: $2"
}

checks='x[0] = PF_SAFE_INDEX(faults, x[PF_SAFE_INDEX(faults, x[1], 0, 9)], 0, 4);
  PF_CHECK_2(faults, x[0] > 0, "100% of {} in {}", x[0], PF_SHAPE(ivec2(x[2], 3), 2));'
for environment in vulkan1.0 vulkan1.1 vulkan1.2 vulkan1.3; do
  compile "$checks" -g --target-env $environment
  needs $environment Shader
  spirv-opt -O a.spv -o optimized.spv
  spirv-val --target-env $environment optimized.spv
done

# The source is dropped unless it is asked for, and a second run changes nothing.
if grep -aq 'void main' a.spv; then exit 1; fi
"$plainfault" spirv a.spv -o again.spv
cmp a.spv again.spv
"$plainfault" spirv a.raw -o a.spv --initializer ./a.spv 2>&1 |
  grep -x 'plainfault: cannot write ./a.spv: --initializer needs a file of its own'
"$plainfault" spirv a.raw -o kept.spv --keep-source
grep -aq 'void main' kept.spv

compile "$checks" -DPF_REPORTING=0
needs vulkan1.0 Shader
compile 'PF_CHECK_FINITE(faults, float16_t(x[0]));' -g
needs vulkan1.0 'Shader Float16'
compile 'PF_CHECK_INDEX(faults, int64_t(x[0]), 0, 4);' -g
needs vulkan1.0 'Shader Int64'
compile 'debugPrintfEXT("mine %u", 3u); PF_REPORT_0(faults, "theirs");' -g
needs vulkan1.0 'Shader SPV_KHR_non_semantic_info'
test "$(spirv-dis a.spv | sed -n 's/.*OpString //p')" = '"mine %u"'
compile "$checks
#pragma use_vulkan_memory_model" -g --target-env vulkan1.2
needs vulkan1.2 'Shader VulkanMemoryModel'

compile 'PF_CHECK_1(faults, x[0] > 0, "{} of {}", x[0]);' -g
refuses a.raw 'cannot process a.raw: a.comp:10: the format "{} of {}" has 2 {}, and the check has 1 value'
compile 'PF_REPORT_0(faults, "{}");' -gV
refuses a.raw 'cannot process a.raw: a.comp:10: the format "{}" has 1 {}, and the check has 0 values'
compile 'PF_REPORT_1(faults, "{x}\n", x[0]);' -g
refuses a.raw 'cannot process a.raw: a.comp:10: the format "{x}\x0a" has a brace that is not part of {}, {{ or }}'
compile "$checks"
refuses a.raw 'cannot process a.raw: it has no line numbers; compile it with -g'
compile "$checks" -g
for option in -O --strip-debug; do
  spirv-opt $option a.raw -o early.raw
  refuses early.raw 'cannot process early.raw: its checks were optimized or stripped before the pass; compile with -g and without -O, and optimize after the pass'
done
refuses a.comp 'cannot process a.comp: it is not SPIR-V; compile the shader first, with glslang -V -g'
refuses none.raw 'cannot read none.raw: No such file or directory'
head -c 16777220 /dev/zero >huge.raw
refuses huge.raw 'cannot read huge.raw: it is larger than the limit of 16 MiB'
head -c 4000 a.raw >cut.raw
"$plainfault" spirv cut.raw -o refused.spv 2>&1 | grep '^plainfault: cannot process cut.raw: it is not valid SPIR-V'

if compile 'PF_CHECK_INDEX(faults, 1.5, 0, 4);' -g; then exit 1; fi
