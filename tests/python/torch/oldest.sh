#!/usr/bin/env bash
# Builds the package for another Python, and runs these tests with that Python's PyTorch.
# Usage: oldest.sh PYTHON BUILD_FOLDER [CMAKE_OPTION...]
set -euo pipefail
python=$1 build=$2
shift 2
tests=$(cd "$(dirname "$0")" && pwd)

if [[ ! -x $python ]]; then
  echo "skipped, since $python was not found (run \`scripts/setup all\` where there is Python 3.10)"
  exit 77
fi
cmake -S "$tests/../../.." -B "$build" -DPLAINFAULT_PYTHON="$python" \
  -DPLAINFAULT_PYTHON_PACKAGE=ON -DPLAINFAULT_OPTIONAL=OFF -DPLAINFAULT_RECORD=ON \
  -DPLAINFAULT_TOOLS=OFF -DPLAINFAULT_EXAMPLES=OFF "$@"
cmake --build "$build" --target plainfault_python
# The extension uses none of the hooks, and takes longer to build than the rest takes to run.
PYTHONPATH=$build/python exec "$python" -B -m pytest -q -rs -p no:cacheprovider "$tests" \
  --ignore "$tests/extension_test.py"
