#!/usr/bin/env bash
# Makes a Python environment in build/, installs into it, and prints its bin directory.
#
#   scripts/python_env.sh NAME PIP_ARGUMENT...
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/install.sh python3-venv libgomp1 >&2
environment=$PWD/build/python/$1
[[ -x $environment/bin/pip ]] || /usr/bin/python3 -m venv "$environment"
"$environment/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
echo "$environment/bin"
