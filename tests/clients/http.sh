#!/usr/bin/env bash
# OpenTelemetry's SDK and curl send events to --http-listen over TLS, with a token or a certificate.
# The findings must come out, and the command line must show them.
#
#   tests/clients/http.sh [SPARSECORE]
set -euo pipefail
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
python=$("$here/../../scripts/python_env.sh" otlp-http \
  opentelemetry-sdk==1.29.0 opentelemetry-exporter-otlp-proto-http==1.29.0)/python
# shellcheck source=tests/clients/common.sh
source "$here/common.sh"
for name in analyst replica; do openssl rand -hex 32 >$name.token; done
cat >>sparsecore.toml <<END
identity.analyst = { rights = ["feedback"], token-file = "analyst.token" }
identity.replica = { rights = ["follow"], token-file = "replica.token" }
END
# shellcheck disable=SC2119 # It needs no further flag.
serve
port=$(port 'the page at')

env -u REQUESTS_CA_BUNDLE -u CURL_CA_BUNDLE \
  OTEL_EXPORTER_OTLP_ENDPOINT="https://127.0.0.1:$port" \
  OTEL_EXPORTER_OTLP_CERTIFICATE=authority.pem \
  OTEL_EXPORTER_OTLP_HEADERS="authorization=Bearer%20$(<shipper.token)" \
  OTEL_EXPORTER_OTLP_COMPRESSION=gzip \
  OTEL_RESOURCE_ATTRIBUTES=host.name=hmi1 \
  "$python" "$here/otel_sdk.py" http "sshd[4242]: $(guess 40001)"
expect_finding 40001 "the OpenTelemetry SDK"
grep -qF '"source":{"ip":"10.20.1.58","port":40001},"user":{"name":"admin"},"host":{"name":"hmi1"}' findings.jsonl

# By the name in the server's certificate. The second call resumes the session of the first.
post() {
  local url=https://sparsecore.example:$port/v1/$1
  curl --silent --cacert authority.pem --resolve "sparsecore.example:$port:127.0.0.1" \
    --header 'Connection: close' --write-out '%{http_code} ' "${@:2}" -o /dev/null "$url" -o /dev/null "$url"
}
event="{\"events\": [{\"text\": \"sshd[4242]: $(guess 40002)\"}]}"
[[ $(post score --cert relay.pem --key relay.key -d "$event") == "200 200 " ]]
expect_finding 40002 "curl with a certificate"
[[ $(post list_findings --cert relay.pem --key relay.key -d '{}') == "403 403 " ]]
[[ $(post score -d "$event") == "401 401 " ]]
mkdir stranger && (cd stranger && certificate relay)
[[ $(post score --cert stranger/relay.pem --key stranger/relay.key -d "$event" || true) == "000 000 " ]]
echo "ok: refusals"

ask() { "$sparsecore" "$@" --server "127.0.0.1:$(port 'listening on')" --tls-ca authority.pem --token-file shipper.token; }
id=$(ask findings --source hmi1 --kind brute_force --since 1h --verdict Open | jq -r '.findings[0].finding.event.id')
ask findings --id "$id" >finding.json
jq -e '.verdict.state == "open" and (.context[0].text | contains("port 40001"))' finding.json >/dev/null
ask alerts --id "$(jq -r '.alerts[0].id' finding.json)" | jq -e '.[0].source == "hmi1"' >/dev/null
[[ $(ask alerts --source hmi1 --until 2001-01-01) == "[]" ]]
echo "ok: the command line"

"$sparsecore" serve --config sparsecore.toml --store replica --findings-file replica.jsonl \
  --follow "127.0.0.1:$(port 'listening on')" --follow-tls-ca authority.pem --follow-token-file replica.token 2>replica.log &
await grep -qs 'listening on' replica.log
port=$(grep -oP 'the page at \S+:\K[0-9]+' replica.log)
feedback="{\"events\": [{\"scoredId\": \"$id\", \"label\": \"$(printf normal | base64)\"}]}"
labels() { [[ $(post submit_feedback -H "Authorization: Bearer $(<analyst.token)" -d "$feedback") == "200 200 " ]]; }
await labels
ask findings --id "$id" | jq -e '.verdict | .state == "normal" and .author == "analyst"' >/dev/null
echo "ok: a verdict through a replica keeps its author"
