#!/usr/bin/env bash
# Builds, installs the baselines, and measures detection. --help lists the arguments.
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..

"$root/scripts/build.sh" sparsecore >&2
bin=$("$root/scripts/python_env.sh" baselines -r loadtest/detection/requirements.txt)
exec "$bin/python" -B "$root/loadtest/detection/benchmark.py" --binary "$root/build/sparsecore" "$@"
