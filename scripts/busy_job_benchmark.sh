#!/usr/bin/env bash
# Times one job on an idle server, and the same job on one that is sent far more than it can score.
# The job learns an attack of the simulated plant that training left out.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

"$root/scripts/install.sh" jq >&2
"$root/scripts/build.sh" sparsecore sparsecore-load >&2
PATH=$root/build:$PATH
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"

sparsecore simulate --events 40000 --attack-rate 0.02 --exclude ransomware |
  sparsecore train - --store trained --steps 1600 >/dev/null 2>&1
sparsecore simulate --events 4000 --attack-rate 0.05 --attacks ransomware --seed 2 >missed.jsonl
sparsecore simulate --events 200000 --seed 3 --attack-rate 0 >traffic.jsonl

for host in idle full; do
  cp -r trained $host
  sparsecore serve --store $host --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 2>$host.log &
  server=$!
  until address=$(grep -soP 'listening on \K\S+' $host.log); do kill -0 $server && sleep 0.2; done
  load=(sparsecore-load --server "$address" --input traffic.jsonl --batch 128)
  "${load[@]}" --live --rate 20000 --seconds 2 >/dev/null # For the sample of traffic.
  if [[ $host == full ]]; then
    # As a replay, which is not sampled, so that the job is the same.
    "${load[@]}" --rate $((200000 * $(nproc))) --seconds 120 >/dev/null &
    sleep 2
  fi
  sparsecore learn missed.jsonl --server "$address" --json 2>/dev/null >job.json || true
  jq -r --arg host $host '"\($host): \(.seconds) s, \(.state)"' job.json
  jobs -pr | xargs kill
  wait
done
