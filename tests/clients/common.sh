#!/usr/bin/env bash
# Sourced by the scripts beside it. Starts a server on loopback with every listener, mutual TLS and
# identities, on a model of the simulated plant. It leaves the working directory in a fresh folder.
set -euo pipefail

repository=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
sparsecore=$(realpath "${1:-$repository/build/sparsecore}")
unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY
folder=$(mktemp -d)
cd "$folder"
# The shell's own kill, since a bare Debian has no other. A job may have ended by now.
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$folder"' EXIT

await() {
  for _ in {1..1200}; do
    "$@" && return
    sleep 0.05
  done
  echo "Gave up waiting for: $*" >&2
  tail -n 20 ./*.log ./*.jsonl >&2
  exit 1
}

# The port of the listener whose line in the log has this text.
port() { grep -F -m 1 "$1" server.log | grep -oE '[0-9]+$'; }

# What sshd logs when a password is guessed from that port, by which its finding is told apart.
guess() { echo "Failed password for invalid user admin from 10.20.1.58 port $1 ssh2"; }

expect_finding() {
  await grep -qsE "port $1 ssh2.*\"name\":\"brute_force\"" "${3:-findings.jsonl}"
  echo "ok: $2"
}

certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1 -subj "/CN=$1" \
    -keyout "$1.key" -out "$1.pem" "${@:2}" 2>/dev/null
}
issued=(-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE)
certificate authority
certificate server "${issued[@]}" -addext subjectAltName=DNS:sparsecore.example,IP:127.0.0.1
certificate relay "${issued[@]}"
openssl rand -hex 32 >shipper.token

"$sparsecore" simulate --events 12000 --attack-rate 0.1 --attacks brute_force |
  "$sparsecore" train - --store store --steps 150 --threads 1 >/dev/null 2>train.log

cat >sparsecore.toml <<END
store = "store"
listen = "127.0.0.1:0"
metrics-listen = "127.0.0.1:0"
http-listen = "127.0.0.1:0"
otlp-listen = "127.0.0.1:0"
syslog-udp = "127.0.0.1:0"
syslog-tcp = "127.0.0.1:0"
syslog-tls = "127.0.0.1:0"
findings-file = "findings.jsonl"
findings-window = "100ms"
tls-cert = "server.pem"
tls-key = "server.key"
tls-client-ca = "authority.pem"
tls-client-cert-optional = true
identity.relay = { rights = ["score"], certificate-name = "relay" }
identity.shipper = { rights = ["score", "read"], token-file = "shipper.token" }
END

serve() {
  "$sparsecore" serve --config sparsecore.toml "$@" 2>server.log &
  await grep -qs 'listening on' server.log
}
