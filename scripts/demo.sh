#!/usr/bin/env bash
# Builds SparseCore, trains it on a simulated plant, and watches a real server catch attacks.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/build.sh" sparsecore
PATH="$root/build:$PATH"

work=$(mktemp -d)
server=
clean_up() {
  if [[ -n $server ]] && kill "$server" 2>/dev/null; then
    wait "$server" || true
  fi
  rm -rf "$work"
}
trap clean_up EXIT
cd "$work"

step() { printf '\n== %s\n' "$1"; }

step "Training on 40,000 simulated events from a chemical plant"
sparsecore simulate --events 40000 --attack-rate 0.05 --seed 1 >train.jsonl
sparsecore train train.jsonl --store models --steps 600

step "Starting the server"
touch server.log
sparsecore serve --store models --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 2>server.log &
server=$!
until address=$(grep -oP 'listening on \K\S+' server.log); do
  if ! kill -0 "$server" 2>/dev/null; then
    cat server.log >&2
    exit 1
  fi
  sleep 0.1
done
cat server.log

step "Streaming new simulated events through gRPC at 2,662 a second; these are the alerts"
sparsecore simulate --events 15000 --seed 2 --rate 2662 | tee live.jsonl |
  sparsecore score - --server "$address" --alerts-only

step "Checking those alerts against the simulator's labels, which the model never reads"
sparsecore eval live.jsonl --store models

step "That was simulated data, so it says nothing of detection in a real plant. For your own logs:"
echo "$root/build/sparsecore train labelled.csv --store models"
echo "$root/build/sparsecore score new.csv --store models --alerts-only"
