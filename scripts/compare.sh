#!/usr/bin/env bash
# Builds, installs the peers in an environment of their own (about 9 GB, or 1 with
# --no-training), and races them. --help lists the arguments.
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..

"$root/scripts/build.sh" sparsecore sparsecore-bench >&2
peers=(-r loadtest/compare/requirements.txt)
[[ " $* " == *" --no-training "* ]] || peers+=(-r loadtest/compare/requirements-training.txt)
bin=$("$root/scripts/python_env.sh" compare "${peers[@]}")
exec "$bin/python" -B "$root/loadtest/compare/compare.py" --build "$root/build" "$@"
