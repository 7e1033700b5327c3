#!/usr/bin/env bash
# Measures a real server through gRPC, with the load generator on the same cores, while it trains
# and swaps its model every second. A copy of STORE serves the events of FILE as live traffic, at
# RATE events a second in calls of BATCH. Prints Markdown.
#
#   scripts/serving_benchmark.sh STORE FILE [SECONDS [RATE [BATCH]]]
set -euo pipefail
root=$(dirname "${BASH_SOURCE[0]}")/..
if (($# < 2)); then
  echo "usage: $0 STORE FILE [SECONDS [RATE [BATCH]]]" >&2
  exit 2
fi
events=$2
seconds=${3:-20}
rate=${4:-26620}
batch=${5:-32}

"$root/scripts/install.sh" curl jq >&2
"$root/scripts/build.sh" sparsecore sparsecore-load >&2
PATH=$root/build:$PATH
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null; wait; rm -rf "$work"' EXIT
cp -r -- "$1" "$work/store"

sparsecore serve --store "$work/store" --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 2>"$work/log" &
server=$!
until address=$(grep -oP 'listening on \K\S+' "$work/log"); do
  kill -0 "$server" 2>/dev/null || { cat "$work/log" >&2 && exit 1; }
  sleep 0.2
done

load() {
  sparsecore-load --server "$address" --input "$events" --live --json --batch "$batch" "$@"
}

# row TITLE LOAD_FLAG...
row() {
  echo 5 >"/proc/$server/clear_refs" # Starts the peak of its memory afresh.
  load "${@:2}" >"$work/run.json"
  jq -r --arg title "$1" --argjson kb "$(awk '/^VmHWM/ { print $2 }' "/proc/$server/status")" '
    [$title, (.rate, .events_per_second | round), .p50_ms, .p99_ms, .p999_ms, .errors,
     .refusal_p99_ms // "", .swaps, .training_steps, ($kb * 1024 / 1e6 | round)]
    | "| " + join(" | ") + " |"' "$work/run.json"
}

# All that the server has used since it started, so call it after its first load.
stages() {
  curl --silent "$(grep -oP 'metrics at \K\S+' "$work/log")" |
    awk -F '[" ]' -v all="$(awk -v tick="$(getconf CLK_TCK)" '{ print ($14 + $15) / tick }' "/proc/$server/stat")" '
      /^sparsecore_events_total/ { events = $NF }
      /^sparsecore_scoring_cpu_seconds_total/ { stages[++count] = $2; used[count] = $NF; all -= $NF }
      END {
        printf "Microseconds an event:"
        for (i = 1; i <= count; i++) printf " %s %.1f,", stages[i], 1e6 * used[i] / events
        printf " gRPC and storage %.1f.\n", 1e6 * all / events
      }'
}

churn=(--train --swap-every 1)
echo "| load | offered | scored | p50 ms | p99 | p99.9 | errors | refusal p99 ms | swaps | training steps | peak MB |"
echo "| --- |$(printf ' --: |%.0s' {1..10})"
row "no training or swaps" --rate "$rate" --seconds "$seconds"
stages >"$work/notes"
row "training and swapping" --rate "$rate" --seconds "$seconds" "${churn[@]}"
row "the highest rate" --rate "$rate" --hold-p99 10 --seconds $((seconds / 4 + 1)) "${churn[@]}"
highest=$(jq .highest_rate "$work/run.json")
if ((highest > 0)); then
  # A quarter of the overload goes on after the rest, to show how soon the server recovers.
  load --rate $((highest / 2)) --seconds $((seconds / 2 + 4)) >"$work/steady.json" &
  steady=$!
  row "twice that, of which these three quarters stop" --rate $((3 * highest / 2)) \
    --seconds $((seconds / 2)) "${churn[@]}"
  wait "$steady"
  jq -r '.rate as $rate | .seconds[-4:-1] | to_entries[] | .value as $v
    | "| second \(.key + 1) after | \($rate) | \($v.events) | \($v.p50_ms) | \($v.p99_ms)"
      + " | \($v.p999_ms) | \($v.errors) | | | | |"' "$work/steady.json"
fi
echo
cat "$work/notes"
