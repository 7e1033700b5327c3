#!/usr/bin/env bash
# Builds SparseCore and trains it on a simulated plant. A real server then catches the attacks that
# it knows, misses a new one, learns it while the traffic flows, and catches that too.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/build.sh" sparsecore
PATH="$root/build:$PATH"

new_attack=logic_download
work=$(mktemp -d)
plant=
server=
stop() { if [[ -n $1 ]] && kill "$1" 2>/dev/null; then wait "$1" || true; fi; }
trap 'stop "$plant"; stop "$server"; rm -rf "$work"' EXIT
cd "$work"

step() { printf '\n== %s\n' "$1"; }

# Checks the server's replies so far against the simulator's labels, which the model never reads.
tally() {
  head -n "$(wc -l <replies.jsonl)" replies.jsonl | awk -v new="$new_attack" '
    function value(line, key) {
      sub(".*\"" key "\":\"?", "", line)
      sub("[\",}].*", "", line)
      return line
    }
    {
      getline event <"traffic.jsonl"
      if (/"error":/) { errors++; next }
      label = value(event, "label")
      kind = label == new ? "new" : label == "normal" ? "normal" : "known"
      version = value($0, "model_version") + 0
      if (version > last) last = version
      events[version, kind]++
      alerts[version, kind] += /"alert":true/
    }
    function share(kind) { return sprintf("%d of %d", alerts[v, kind], events[v, kind]) }
    END {
      row = "%7s  %20s  %22s  %14s\n"
      printf row, "version", "known attacks caught", new " caught", "false alerts"
      for (v = 1; v <= last; v++) printf row, v, share("known"), share("new"), share("normal")
      printf "%d events so far, %d errors\n", NR, errors
    }'
}

step "Training on 40,000 simulated events from a chemical plant that has never seen $new_attack"
sparsecore simulate --events 40000 --attack-rate 0.05 --exclude "$new_attack" --seed 1 >train.jsonl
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

step "Streaming new events through gRPC at 2,662 a second, now with $new_attack among them"
mkfifo plant
sparsecore simulate --events 0 --attack-rate 0.03 --seed 2 --rate 2662 >plant &
plant=$!
tee traffic.jsonl <plant | sparsecore score - --server "$address" --ids >replies.jsonl 2>score.log &
scoring=$!
sleep 5
echo "The latest alerts:"
sparsecore alerts --server "$address" --limit 5
echo
tally

step "An analyst labels the $new_attack events so far by their ids, and the traffic goes on"
ids=$(paste traffic.jsonl replies.jsonl | grep "\"label\":\"$new_attack\"" |
  grep -oP '\t.*"id":"\K[^"]+(?=")' | paste -sd,)
sparsecore learn --id "$ids" --label "$new_attack" --server "$address"

step "Five more seconds of the same stream, with each reply counted under the version that gave it"
sleep 5
stop "$plant"
plant=
wait "$scoring" || { cat score.log >&2; exit 1; }
tally
cat score.log

step "That was simulated data, so it says nothing of detection in a real plant. For your own logs:"
echo "$root/build/sparsecore train labelled.csv --store models"
echo "$root/build/sparsecore score new.csv --store models --alerts-only"
echo "$root/build/sparsecore learn missed.csv --store models"
