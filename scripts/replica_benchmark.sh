#!/usr/bin/env bash
# Measures a primary and two replicas on loopback, each under load from the simulated plant: how soon
# a change of version reaches both replicas, and what a kill does to the others. Prints Markdown.
#
#   scripts/replica_benchmark.sh [RATE [BATCH]]    events a second to each server, and in a call
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
rate=${1:-2662}
batch=${2:-32}

"$root/scripts/install.sh" jq >&2
"$root/scripts/build.sh" sparsecore sparsecore-load >&2
PATH=$root/build:$PATH
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"

await() {
  for _ in {1..1200}; do
    "$@" && return
    sleep 0.05
  done
  echo "Gave up waiting for: $*" >&2
  tail -n 5 ./*.log >&2
  exit 1
}

declare -A pid address load

# The primary comes back at its old address, which is this run's own.
address[primary]=127.$((128 + $$ / 256 % 127)).$(($$ % 256)).1:0

start() {
  local flags=(--listen "${address[primary]}" --require-approval)
  [[ $1 == primary ]] || flags=(--listen 127.0.0.1:0 --follow "${address[primary]}")
  : >"$1.log"
  sparsecore serve --store "$1" --metrics-listen 127.0.0.1:0 "${flags[@]}" 2>>"$1.log" &
  pid[$1]=$!
  await grep -q 'listening on' "$1.log"
  address[$1]=$(grep -oP 'listening on \K\S+' "$1.log")
}
crash() { kill -KILL "${pid[$1]}" && { wait "${pid[$1]}" 2>/dev/null || true; }; }

admin() { sparsecore "$@" --server "${address[primary]}" >/dev/null; }

swaps() { grep -c 'is live$' "$1.log" || true; }
has_swapped() { (($(swaps "$1") > $2)); }
last_swap_ms() { date -d "$(grep 'is live$' "$1.log" | tail -n 1 | cut -d ' ' -f 1)" +%s%3N; }

# change NAME COMMAND...: runs it on the primary. By the servers' logs, adds to NAME.ms the times to
# the later of the replicas' swaps, from the start of the command and from the primary's swap.
change() {
  local first second began last
  first=$(swaps first) second=$(swaps second) began=$(date +%s%3N)
  admin "${@:2}"
  await has_swapped first "$first"
  await has_swapped second "$second"
  first=$(last_swap_ms first) second=$(last_swap_ms second)
  last=$((first > second ? first : second))
  echo "[$((last - began)), $((last - $(last_swap_ms primary)))]" >>"$1.ms"
}

# begin_load SECONDS SERVER...
begin_load() {
  load=()
  for server in "${@:2}"; do
    sparsecore-load --server "${address[$server]}" --input events.jsonl --live --rate "$rate" \
      --batch "$batch" --seconds "$1" >"$server.json" &
    load[$server]=$!
  done
  sleep 2
}

# end_load TITLE
end_load() {
  if ! kill -0 "${load[@]}" 2>/dev/null; then
    echo "The load ended before this did: $1. Try a lower rate." >&2
    exit 1
  fi
  wait "${load[@]}"
  for server in "${!load[@]}"; do cat "$server.json"; done | jq -rs --arg title "$1" '
    "| \($title) | \(length) | \(map(.events) | add) | \(map(.errors) | add) |"' >>calls.md
}

simulate() { sparsecore simulate --events 12000 --attack-rate 0.1 "$@"; }
simulate --exclude ransomware | sparsecore train - --store primary --steps 300 >/dev/null 2>train.log
simulate --seed 2 --attacks ransomware | grep -F ransomware | sed -n 1,60p >lesson.jsonl
sparsecore simulate --seed 3 --events 50000 >events.jsonl
for server in primary first second; do start "$server"; done
await has_swapped first 0
await has_swapped second 0

# Before the load, which the trainer gives way to. It fails, since its version waits for approval.
admin learn lesson.jsonl 2>learn.log || true

begin_load 30 primary first second
change "a promotion" models approve 2
for ((end = SECONDS + 18; SECONDS < end; )); do
  change "a rollback" models rollback
  change "an activation" models activate 2
done
end_load "changes of version"

begin_load 10 first second
crash primary
sleep 2
start primary
end_load "the primary is killed, and started 2 seconds later"

begin_load 10 primary second
crash first
swapped=$(swaps second)
admin models rollback
sleep 2
start first
end_load "a replica is killed, misses a rollback, and is started 2 seconds later"
await has_swapped first 0
await has_swapped second "$swapped"

for server in primary first second; do
  sparsecore score events.jsonl --server "${address[$server]}" >"$server.out" 2>/dev/null
  cmp primary.out "$server.out"
done

# Barely trained, but pruned to its real size.
sparsecore simulate --events 600 --attack-rate 0.1 |
  sparsecore train - --store large --preset large --steps 2 >/dev/null 2>train.log
sparsecore models export 1 large.model --store large 2>>train.log
admin models import large.model
for _ in {1..5}; do
  change "to large, with no load" models activate 3
  change back models rollback
done

echo "| change | times | median ms from the command | longest | median from the primary's swap | longest |"
echo "| --- |$(printf ' --: |%.0s' {1..5})"
for name in "a promotion" "a rollback" "an activation" "to large, with no load"; do
  jq -rs --arg name "$name" '[$name, length, (transpose[] | sort | .[length / 2 | floor], max)]
    | "| " + join(" | ") + " |"' "$name.ms"
done
echo
echo "| meanwhile | servers under load | events scored | failed |"
echo "| --- | --: | --: | --: |"
cat calls.md
echo
echo "After the kills, all three give the same results for $(wc -l <primary.out) events."
