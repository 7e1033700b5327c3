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

page() { curl --silent --show-error --fail "$1/metrics"; }

promtool check rules --lint-fatal "$files/alerts.yaml"
promtool test rules "$here/alerts_test.yaml" &
rule_tests=$!

openssl rand -hex 32 >replica.token
cat >>sparsecore.toml <<END
silent-after = "2s"
identity.replica = { rights = ["follow"], token-file = "replica.token" }
END
LD_LIBRARY_PATH=$(dirname "$sparsecore")/cann-double \
  serve --backend ascend --card-batch 16 --backup-dir backups --backup-every 1h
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

replica=$(grep -oP 'listening on \K\S+' replica.log)
traffic() {
  exec "$sparsecore" score - --shared-history "$@" >/dev/null 2>>score.log \
    < <("$sparsecore" simulate --events 12000 --rate 20 --attack-rate 0.1 --attacks brute_force)
}
traffic --server "$primary" --tls-ca authority.pem --token-file shipper.token &
traffic --server "$replica" &

# One more source, whose name needs escaping, sends until the replica knows it, and then stops.
quitter='"plc \"7\" {ü}"'
send_until_known() {
  echo "{\"source\":$quitter,\"message\":\"cycle done\"}"
  sleep 0.1
  page "${targets[1]}" | grep -F "source=$quitter" >/dev/null
}
await send_until_known | "$sparsecore" score - --shared-history --server "$replica" >/dev/null 2>>score.log

python3 "$here/queries.py" "$url" "$files/dashboard.json" "$here/alerts_test.yaml"

for target in "${targets[@]}"; do page "$target" | tee -a pages.txt | promtool check metrics; done
echo "ok: promtool passes both pages"

documented() {
  sed -nE '/^\| (name|metric).*\| tells \|/,/^$/p' "$repository"/docs/*.md | cut -d '|' -f 2 |
    grep -oP '\x60\K[a-z_]+(?=[\x60{])' | grep -vx sparsecore_
}
diff --label exported --label documented -U 0 \
  <(grep -oP '^# TYPE sparsecore_\K\w+' pages.txt | sort -u) <(documented | sort -u)
echo "ok: the manual's tables list the metrics that are exported, and no others"

# It is pending: alerts_test.yaml covers the minutes until it fires.
is_missed() {
  promtool query instant "$url" "ALERTS{alertname='SparseCoreSourceSilent', source=$quitter}" |
    grep ALERTS >/dev/null
}
await is_missed
echo "ok: the source that stopped is named"
wait "$rule_tests"
