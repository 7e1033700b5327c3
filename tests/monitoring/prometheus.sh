#!/usr/bin/env bash
# Debian's Prometheus scrapes a primary, which runs on the CANN double, and a replica. The dashboard
# and the rules must find their data there. scripts/test.sh unpacks it into build/debian.
#
#   tests/monitoring/prometheus.sh [SPARSECORE]
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=tests/clients/common.sh
source "$here/../clients/common.sh"
PATH=$repository/build/debian/usr/bin:$PATH
hash curl prometheus promtool python3
files=$repository/deploy/helm/sparsecore/files

promtool check rules --lint-fatal "$files/alerts.yaml"
promtool test rules "$here/alerts_test.yaml" &
rule_tests=$!

openssl rand -hex 32 >replica.token
cat >>sparsecore.toml <<END
silent-after = "2s"
identity.replica = { rights = ["follow"], token-file = "replica.token" }
END
LD_LIBRARY_PATH=$(dirname "$sparsecore")/cann-double \
  serve --backend ascend --backup-dir backups --backup-every 1h
primary=127.0.0.1:$(port 'listening on')
"$sparsecore" serve --store replica --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 \
  --silent-after 2s --follow "$primary" --follow-tls-ca authority.pem \
  --follow-token-file replica.token 2>replica.log &
await grep -qs 'listening on' replica.log
mapfile -t targets < <(grep -ohP 'metrics at http://\K[^/]+' server.log replica.log)
await curl --silent --fail --output /dev/null "${targets[1]}/ready"

cat >prometheus.yaml <<END
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: ["$files/alerts.yaml"]
scrape_configs:
  - job_name: sparsecore
    static_configs: [{targets: ["${targets[0]}", "${targets[1]}"], labels: {namespace: plant}}]
END
prometheus --config.file prometheus.yaml --storage.tsdb.path data \
  --web.listen-address 127.0.0.1:0 2>prometheus.log &
await grep -qs 'ready to receive' prometheus.log
url=http://$(grep -oP 'msg="Listening on" address=\K\S+' prometheus.log)

traffic() {
  exec "$sparsecore" score - --shared-history "$@" >/dev/null 2>>score.log \
    < <("$sparsecore" simulate --events 6000 --rate 50 --attack-rate 0.1 --attacks brute_force)
}
traffic --server "$primary" --tls-ca authority.pem --token-file shipper.token &
senders=($!)
traffic --server "$(grep -oP 'listening on \K\S+' replica.log)" &
senders+=($!)

python3 "$here/queries.py" "$url" "$files/dashboard.json" "$here/alerts_test.yaml"
for target in "${targets[@]}"; do curl --silent --fail "$target/metrics" | promtool check metrics; done
echo "ok: promtool passes both pages"

kill "${senders[@]}"
is_raised() { curl --silent --fail "$url/api/v1/alerts" | grep -F "\"alertname\":\"$1\"" >/dev/null; }
await is_raised SparseCoreSourceSilent
echo "ok: sources that stop are noticed"
wait "$rule_tests"
