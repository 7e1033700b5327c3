#!/usr/bin/env bash
# Measures how time and memory grow with the events and the sources.
# The events are simulated. Prints a Markdown table.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

"$root/scripts/install.sh" jq time >&2
"$root/scripts/build.sh" sparsecore >&2
PATH=$root/build:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# row TITLE COMMAND...
row() {
  command time --output used --format '%U %S %M' "${@:2}" >/dev/null 2>log || { cat log >&2 && exit 1; }
  awk -v title="$1" '{ printf "| %s | %.1f | %.0f |\n", title, $1 + $2, $3 * 1024 / 1e6 }' used
}

# score EVENTS SOURCES
score() {
  sparsecore simulate --events "$1" --seed 2 |
    jq -c --argjson sources "$2" '.source = "s\(input_line_number % $sources)"' >events.jsonl
  row "score $1 events of $2 sources" sparsecore score events.jsonl --store compact
}

sparsecore simulate --events 4000 --attack-rate 0.05 >train.jsonl
echo "| run | CPU seconds | peak MB |"
echo "| --- | --: | --: |"
row "train \`compact\`" sparsecore train train.jsonl --store compact --threads 1
score 100000 2000
score 1000000 2000
score 1000000 20000
score 1000000 200000
