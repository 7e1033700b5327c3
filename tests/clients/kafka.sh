#!/usr/bin/env bash
# Three servers share a topic of librdkafka's test cluster, which kcat fills with the simulated
# plant's normal events and with attacks. Under that load one is killed for good, and then a fourth
# joins. Every attack must have a finding in the findings' topic, and the lag must return to zero.
#
#   tests/clients/kafka.sh [SPARSECORE [EVENTS_A_SECOND]]
# shellcheck source=tests/clients/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
rate=${2:-500}

kcat -b 127.0.0.1:1 -X test.mock.num.brokers=1 -C -t idle >/dev/null 2>cluster.log &
await grep -qs 'replaced with' cluster.log
broker=$(grep -oP 'replaced with \K\S+' cluster.log)
printf '%s\n' session.timeout.ms=4000 heartbeat.interval.ms=300 >kafka.properties

declare -A pid
start() {
  cp -r store "$1"
  "$sparsecore" serve --store "$1" --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 --threads 1 \
    --kafka-brokers "$broker" --kafka-topic events --findings-kafka-topic findings \
    --kafka-properties kafka.properties 2>"$1.log" &
  pid[$1]=$!
  await grep -qs 'listening on' "$1.log"
}
# metric SERVER SERIES
metric() {
  curl --silent "$(grep -oP 'metrics at \K\S+' "$1.log")" | awk -v name="sparsecore_$2" '$1 == name { print $2 }'
}
# Whether these servers each read a partition, and all four between them.
share_the_topic() {
  local server own sum=0
  for server; do
    own=$(metric "$server" kafka_partitions)
    ((own > 0)) || return 1
    sum=$((sum + own))
  done
  ((sum == 4))
}
has_scored() { (($(metric "$1" events_total) > rate / 4)); }

# Each 200th event is followed by an attack on a host of its own. The source is the key.
produce() {
  "$sparsecore" simulate --events $((rate * 300)) --rate "$rate" --attack-rate 0 --no-labels --seed 2 |
    awk -F '"' -v attack="sshd[4242]: $(guess 40001)" '{ print $8 "\t" $0 }
      NR % 200 == 0 {
        host = "victim" NR
        printf "%s\t{\"time\":\"%s\",\"source\":\"%s\",\"message\":\"%s\"}\n", host, $4, host, attack
        fflush()
        if (system("test -e enough") == 0) exit
      }' | tee sent.txt | kcat -b "$broker" -P -t events -K '\t'
}

kcat -b "$broker" -L -t events >/dev/null # It makes the topic.
for server in first second third; do start $server; done
await share_the_topic first second third
{ produce || test -e enough; } &
producer=$!
await has_scored second
kill -KILL "${pid[second]}"
await share_the_topic first third
start fourth
await share_the_topic first third fourth
await has_scored fourth
touch enough
wait "$producer"

has_no_lag() {
  for server in first third fourth; do (($(metric $server kafka_lag_messages) == 0)) || return 1; done
}
has_every_finding() {
  kcat -b "$broker" -C -t findings -e -q >findings.jsonl
  grep -oP '"message":"brute_force from \Kvictim\d+' findings.jsonl | sort -u |
    cmp --silent - <(grep -oP '^victim\d+' sent.txt | sort -u)
}
ended=$SECONDS
await has_every_finding
await has_no_lag
attacks=$(grep -c '^victim' sent.txt)
((attacks > 0))
echo "ok: all $attacks attacks among $(wc -l <sent.txt) events have a finding"
echo "ok: the lag was 0 within $((SECONDS - ended + 1)) s of the last event"
echo "findings of attacks that were read twice: $(($(grep -c 'brute_force from victim' findings.jsonl) - attacks))"
cut -f 2 sent.txt | "$sparsecore" score - --store store --findings >alone.jsonl 2>score.log
false_ones() { grep -cv '"message":"brute_force from victim' "$1" || true; }
echo "false findings: $(false_ones findings.jsonl), and $(false_ones alone.jsonl) when one process scores the same events"
