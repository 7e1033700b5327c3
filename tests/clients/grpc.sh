#!/usr/bin/env bash
# OpenTelemetry's SDK, grpcurl and the Python example send events over TLS with a token, and the
# findings must come out. It installs the Python packages; grpcurl must be on the PATH.
#
#   tests/clients/grpc.sh [SPARSECORE]
set -euo pipefail
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
if ! command -v grpcurl >/dev/null; then
  echo "grpcurl is missing; conda-forge has it" >&2
  exit 1
fi
python=$("$here/../../scripts/python_env.sh" clients grpcio-tools==1.68.1 \
  opentelemetry-sdk==1.29.0 opentelemetry-exporter-otlp-proto-grpc==1.29.0)/python

# shellcheck source=tests/clients/common.sh
source "$here/common.sh"
serve --audit-log audit.jsonl
server=127.0.0.1:$(port 'listening on')
TOKEN=$(<shipper.token)
export TOKEN

OTEL_EXPORTER_OTLP_ENDPOINT=https://127.0.0.1:$(port 'OTLP at') \
OTEL_EXPORTER_OTLP_CERTIFICATE=authority.pem \
OTEL_EXPORTER_OTLP_HEADERS="authorization=Bearer%20$TOKEN" \
OTEL_EXPORTER_OTLP_COMPRESSION=gzip \
OTEL_RESOURCE_ATTRIBUTES=host.name=hmi1 \
  "$python" "$here/otel_sdk.py" grpc "sshd[4242]: $(guess 40001)"
expect_finding 40001 "the OpenTelemetry SDK"
grep -qF '"source":"hmi1"' findings.jsonl

# shellcheck disable=SC2016 # grpcurl expands it, so that the token is on no command line.
options=(-cacert authority.pem -expand-headers -H 'authorization: Bearer ${TOKEN}')
grpcurl "${options[@]}" -d '{"after": 0}' "$server" sparsecore.v1.Findings/WatchFindings >watch.log &
grpcurl "${options[@]}" -d "{\"events\": [{\"text\": \"sshd[4242]: $(guess 40002)\"}]}" \
  "$server" sparsecore.v1.Scoring/Score >/dev/null
expect_finding 40002 "grpcurl"
await grep -qF 'port 40002' watch.log
echo "ok: grpcurl follows the findings"

echo "sshd[4242]: $(guess 40003)" | "$python" "$repository/deploy/client.py" \
  --server "$server" --tls-ca authority.pem --token-file shipper.token | grep -qF brute_force
expect_finding 40003 "the Python example"
