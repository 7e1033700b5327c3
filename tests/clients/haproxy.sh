#!/usr/bin/env bash
# Debian's HAProxy, with deploy/haproxy.cfg, stands before two replicas. Each sender must stay on one
# of them, and reach only one that is ready. scripts/test.sh unpacks it into build/debian.
#
#   tests/clients/haproxy.sh [SPARSECORE]
# shellcheck source=tests/clients/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
PATH=$repository/build/debian/usr/sbin:$PATH:/usr/sbin
hash curl haproxy python3

# Loopback addresses of this run's own: .1 and .2 are replicas, .10 HAProxy, and from .128 senders.
net=127.$((128 + $$ / 256 % 127)).$(($$ % 256))
senders=({128..151})

openssl rand -hex 32 >replica.token
echo 'identity.replica = { rights = ["follow"], token-file = "replica.token" }' >>sparsecore.toml
serve --threads 1
primary=127.0.0.1:$(port 'listening on')

# replica NUMBER STORE TOKEN_FILE
replica() {
  local host=$net.$1
  rm -f "replica$1.log"
  "$sparsecore" serve --config sparsecore.toml --store "$2" --findings-file "$2.jsonl" --threads 1 \
    --follow "$primary" --follow-tls-ca authority.pem --follow-token-file "$3" \
    --listen "$host:${grpc:-0}" --metrics-listen "$host:${metrics:-0}" \
    --http-listen "$host:${http:-0}" \
    --otlp-listen "$host:${otlp:-0}" --syslog-tcp "$host:${tcp:-0}" --syslog-tls "$host:${tls:-0}" \
    2>"replica$1.log" &
  pids[$1]=$!
  await grep -qs 'listening on' "replica$1.log"
}
stop() { kill "${pids[$1]}" && wait "${pids[$1]}"; }
is_ready() { curl --silent --fail --output /dev/null "$net.$1:$metrics/ready"; }

# total METRIC REPLICA...
total() {
  for number in "${@:2}"; do curl --silent --fail "$net.$number:$metrics/metrics"; done |
    awk -v name="sparsecore_$1" '$1 == name { sum += $2 } END { print sum + 0 }'
}
# totals VALUE METRIC REPLICA...
totals() { (($(total "${@:2}") == $1)); }

# Each address sends one line, as a source of its own, on a new connection.
send_from() {
  python3 - "$net.10" "$tcp" "$@" <<'END'
import socket, sys
for sender in sys.argv[3:]:
    with socket.create_connection((sys.argv[1], int(sys.argv[2])), 60, (sender, 0)) as link:
        try:
            link.sendall(f"<13>1 2025-01-01T00:00:00Z {sender} pump - - - level 7\n".encode())
            link.shutdown(socket.SHUT_WR)
            link.recv(1)
        except OSError as error:
            print(sender, "was cut off:", error)
END
}
send_from_all() { send_from "${senders[@]/#/$net.}"; }

replica 1 first replica.token
first_port() { grep -F -m 1 "$1" replica1.log | grep -oP ':\K[0-9]+(?=(/metrics)?$)'; }
grpc=$(first_port 'listening on') metrics=$(first_port 'metrics at') otlp=$(first_port 'OTLP at')
tcp=$(first_port tcp://) tls=$(first_port tls://) http=$(first_port 'the page at')
replica 2 second replica.token
await is_ready 1
await is_ready 2

sed -E -e "s/192.0.2.10:/$net.10:/; s/192.0.2.1([12]) /$net.\1 /" \
  -e "s|198.51.100.0/24|127.0.0.1 $net.128/25|; s/port 9464/port $metrics/" \
  -e "s/:50051 /:$grpc /; s/:4317 /:$otlp /; s/:4318 /:$http /; s/:5514 /:$tcp /; s/:6514 /:$tls /" \
  -e 's/inter 1s/& downinter 100ms/; s/^defaults/&\n    timeout check 30s/' \
  "$repository/deploy/haproxy.cfg" >haproxy.cfg
if grep -E '192\.0\.2|198\.51' haproxy.cfg; then exit 1; fi
haproxy -c -dW -f haproxy.cfg
haproxy -db -f haproxy.cfg 2>haproxy.log &
accepts() { (: <>"/dev/tcp/$net.10/$tcp") 2>/dev/null; }
await accepts

for _ in 1 2 3; do send_from_all; done
await totals $((3 * ${#senders[@]})) events_total 1 2
totals ${#senders[@]} sources 1 2
share=$(total sources 1)
((share > 0 && share < ${#senders[@]}))
echo "ok: $share of ${#senders[@]} senders are on the first replica, and none is on both"

send_from "$net.99" >/dev/null 2>&1 || true
send_from 127.0.0.1
echo '{"source": "127.0.0.1", "time": 1735689601, "level": 7}' |
  "$sparsecore" score - --shared-history --server "$net.10:$grpc" --token-file shipper.token \
    --tls-ca authority.pem --tls-server-name sparsecore.example >/dev/null 2>score.log
await totals $((3 * ${#senders[@]} + 2)) events_total 1 2
totals $((${#senders[@]} + 1)) sources 1 2
echo "ok: a sender's gRPC and syslog meet on one replica, and a stranger reaches none"

all_reach_the_second() {
  local before
  before=$(total events_total 2)
  send_from_all
  await totals $((before + ${#senders[@]})) events_total 2
}
sources=$(total sources 1)
stop 1
all_reach_the_second
echo "ok: no new connection is lost when a replica stops"

replica 1 empty shipper.token
await grep -q 'replica1 is DOWN' haproxy.log
await grep -q 'replica1 failed.*code: 503' haproxy.log
all_reach_the_second
echo "ok: a replica with no model gets no sender"

stop 1
replica 1 first replica.token
totals "$sources" sources 1
await grep -q 'replica1 is UP' haproxy.log
send_from_all
await totals "$share" events_total 1
totals "$sources" sources 1
echo "ok: its senders come back to their history"
