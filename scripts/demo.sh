#!/usr/bin/env bash
# Builds SparseCore and runs its demo, in which a server learns a new attack on a simulated plant.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/build.sh" sparsecore
echo "The program is $root/build/sparsecore"
exec "$root/build/sparsecore" demo "$@"
