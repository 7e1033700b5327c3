#!/usr/bin/env bash
# Gives a server 100,000 findings of the simulated plant, and times pages of them over HTTP. Then it
# measures scoring alone and while an analyst browses, in turns. Prints Markdown.
#
#   scripts/triage_benchmark.sh [EVENTS_A_SECOND]
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
rate=${1:-2662}

"$root/scripts/install.sh" curl jq >&2
"$root/scripts/build.sh" sparsecore sparsecore-load >&2
PATH=$root/build:$PATH
work=$(mktemp -d)
trap 'jobs -pr | xargs -r kill 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"

sparsecore simulate --events 20000 --attack-rate 0.05 | sparsecore train - --store store --steps 400 >/dev/null 2>&1
sparsecore simulate --events 100000 --seed 2 >traffic.jsonl
# With no window, each alert is a finding.
sparsecore serve --store store --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 --http-listen 127.0.0.1:0 \
  --findings-window 1ns 2>log &
server=$!
until address=$(grep -soP 'listening on \K\S+' log); do kill -0 $server && sleep 0.2; done
url=$(grep -oP 'page at \K\S+' log)

# call NAME JSON: prints the milliseconds that it took, and leaves the answer in reply.json.
call() {
  curl --noproxy '*' --silent --fail --output reply.json --write-out '%{time_total}' "$url/v1/$1" -d "$2" |
    awk '{ printf "%.0f\n", 1000 * $1 }'
}

for ((seed = 3; $(curl --noproxy '*' --silent "$(grep -oP 'metrics at \K\S+' log)" | awk '/^sparsecore_findings_total/ { printf "%d", $2 }') < 100000; seed++)); do
  sparsecore simulate --events 20000 --attack-rate 1 --seed $seed |
    jq --compact-output '.source += "-\(input_line_number % 500)"' |
    sparsecore score - --server "$address" --shared-history >/dev/null 2>&1
done

echo "| page of 50 | match | median ms | longest |"
echo "| --- | --: | --: | --: |"
first=$(call list_findings '{"limit": 50}')
echo "| the first, which reads them all | $(jq -r .total reply.json) | $first | |"
source=$(jq .entries[0].finding.source reply.json)
finding=$(jq '{id: .entries[0].finding.id}' reply.json)
call submit_feedback "$(jq '{events: [.entries[].finding | {scoredId: .id, label: ("scan" | @base64)}]}' reply.json)" >/dev/null
open='{"limit": 50, "order": "RISKIEST_FIRST", "filter": {"verdict": "OPEN"}}'
row() {
  times=$(for _ in {1..21}; do call list_findings "$2"; done | sort -n)
  echo "| $1 | $(jq -r .total reply.json) | $(sed -n 11p <<<"$times") | $(tail -1 <<<"$times") |"
}
row "open, riskiest first" "$open"
row "one source" "{\"limit\": 50, \"filter\": {\"source\": $source}}"
row "one kind since a time" '{"limit": 50, "filter": {"kind": "brute_force", "since": "2025-01-01T00:00:00Z"}}'
row "marked as attacks" '{"limit": 50, "filter": {"verdict": "ATTACK"}}'

p99() { sparsecore-load --server "$address" --input traffic.jsonl --live --batch 32 --rate "$rate" --seconds 8 --json | jq .p99_ms; }
echo
echo "| p99 ms of scoring alone | while a page and a finding are fetched twice a second |"
echo "| --: | --: |"
for _ in 1 2 3; do
  alone=$(p99)
  while sleep 0.5; do call list_findings "$open" && call get_finding "$finding"; done >/dev/null &
  echo "| $alone | $(p99) |"
  kill $!
done
