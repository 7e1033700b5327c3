#!/usr/bin/env bash
# Trains `large` on TRAIN, sparse and with --dense, and judges both on TEST. Prints a Markdown table.
# The dense one takes an hour of processor time or more.
#
#   scripts/large_benchmark.sh TRAIN TEST
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
if (($# != 2)); then
  echo "usage: $0 TRAIN TEST" >&2
  exit 2
fi

"$root/scripts/install.sh" jq time >&2
"$root/scripts/build.sh" sparsecore >&2
PATH=$root/build:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "| training | CPU seconds | peak MB | F1 |"
echo "| --- | --: | --: | --: |"
for flag in "" --dense; do
  command time --output "$work/used" --format '%U %S %M' \
    sparsecore train "$1" --preset large --store "$work/store$flag" $flag >/dev/null
  f1=$(sparsecore eval "$2" --store "$work/store$flag" --json | jq .f1)
  awk -v title="${flag:-sparse}" -v f1="$f1" \
    '{ printf "| %s | %.0f | %.0f | %.4f |\n", title, $1 + $2, $3 * 1024 / 1e6, f1 }' "$work/used"
done
