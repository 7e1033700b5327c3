#!/usr/bin/env bash
# Measures a real server through gRPC, with the load generator on the same cores, while it trains
# and swaps its model every second. Prints a Markdown table.
#
#   scripts/serving_benchmark.sh STORE FILE [SECONDS]    a copy of STORE serves the events of FILE
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..
if (($# < 2)); then
  echo "usage: $0 STORE FILE [SECONDS]" >&2
  exit 2
fi
events=$2
seconds=${3:-20}

"$root/scripts/install.sh" jq >&2
"$root/scripts/build.sh" sparsecore sparsecore-load >&2
work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null; wait; rm -rf "$work"' EXIT
cp -r -- "$1" "$work/store"
preset=$("$root/build/sparsecore" models show --store "$work/store" | jq -r .training.preset)

"$root/build/sparsecore" serve --store "$work/store" \
  --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 2>"$work/log" &
server=$!
until address=$(grep -oP 'listening on \K\S+' "$work/log"); do
  kill -0 "$server" 2>/dev/null || { cat "$work/log" >&2 && exit 1; }
  sleep 0.2
done

load() { "$root/build/sparsecore-load" --server "$address" --input "$events" --live --json "$@"; }

# row TITLE LOAD_FLAG...
row() {
  echo 5 >"/proc/$server/clear_refs" # Starts the peak of its memory afresh.
  load "${@:2}" >"$work/run.json"
  jq -r --arg title "$1" --argjson kb "$(awk '/^VmHWM/ { print $2 }' "/proc/$server/status")" '
    [$title, (.rate, .events_per_second | round), .p50_ms, .p99_ms, .p999_ms, .errors, .refused,
     .refusal_p99_ms // "", .swaps, .training_steps, ($kb * 1024 / 1e6 | round)]
    | "| " + join(" | ") + " |"' "$work/run.json"
}

# limit TITLE FIRST_RATE --batch N LOAD_FLAG...
limit() {
  row "$1: the highest rate" --rate "$2" --hold-p99 10 --seconds $((seconds / 4 + 1)) "${@:3}"
  local highest
  highest=$(jq .highest_rate "$work/run.json")
  ((highest > 0)) || return 0
  # A quarter of the overload goes on after the rest, to show how soon the server recovers.
  load --rate $((highest / 2)) --seconds $((seconds / 2 + 4)) "${@:3:2}" >"$work/steady.json" &
  local steady=$!
  row "twice that, of which these three quarters stop" --rate $((3 * highest / 2)) \
    --seconds $((seconds / 2)) "${@:3}"
  wait "$steady"
  jq -r '.rate as $rate | .seconds[-4:-1] | to_entries[] | .value as $v
    | "| second \(.key + 1) after | \($rate) | \($v.events) | \($v.p50_ms) | \($v.p99_ms)"
      + " | \($v.p999_ms) | \($v.errors) | \($v.refused) | | | | |"' "$work/steady.json"
}

churn=(--train --swap-every 1)
echo "| load | offered | scored | p50 ms | p99 | p99.9 | errors | refused | refusal p99 ms | swaps" \
  "| training steps | peak MB |"
echo "| --- |$(printf ' --: |%.0s' {1..11})"
if [[ $preset == compact ]]; then
  row "batches of 32, no training or swaps" --rate 26620 --batch 32 --seconds "$seconds"
  row "single events" --rate 2662 --seconds "$seconds" "${churn[@]}"
  row "batches of 32" --rate 26620 --batch 32 --seconds "$seconds" "${churn[@]}"
  limit "single events" 5000 --batch 1 "${churn[@]}"
  limit "batches of 32" 40000 --batch 32 "${churn[@]}"
else
  limit "single events" 100 --batch 1 "${churn[@]}"
fi
