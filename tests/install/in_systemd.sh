#!/usr/bin/env bash
# The life of the service, from its first start to a purge. scripts/test_install.sh runs it in a root that
# has the package, the offline bundle in /root and the double of CANN, under systemd as process 1.
set -Eeuxo pipefail
[[ $(systemd-detect-virt --container) == systemd-nspawn ]]
trap 'journalctl --unit sparsecore --output cat --no-pager' ERR
cd /root

configuration=/etc/sparsecore/sparsecore.toml
overrides=/etc/systemd/system/sparsecore.service.d
store=/var/lib/sparsecore/store
server=127.0.0.1:50051

await() {
  local -
  set +x
  for _ in {1..300}; do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  "$@"
}
answers() { sparsecore normal status --server "$server"; }
# Policy 5 is SCHED_IDLE. The trainer would say nothing if it were refused that.
has_idle_thread() { awk '$41 == 5' "/proc/$(property MainPID)"/task/*/stat | grep .; }
property() { systemctl show --value --property "$1" sparsecore; }
metrics_have() {
  { printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3 && cat <&3; } 3<>/dev/tcp/127.0.0.1/9464 | grep -x "$1"
}

systemd-analyze verify --man=no sparsecore.service
systemd-analyze security --threshold=20 --no-pager sparsecore.service | tail -n 1

# A system call that the unit forbids now ends the server, so that none can go unnoticed.
mkdir "$overrides"
printf '[Service]\nSystemCallErrorNumber=\nRestart=no\n' >"$overrides/strict.conf"
systemctl daemon-reload

: "It waits to be started, and then works as installed."
[[ $(property ActiveState) == inactive ]]
systemctl enable --now sparsecore
await answers
grep -Px 'Seccomp:\t2' "/proc/$(property MainPID)/status"
{ nsenter --mount --target "$(property MainPID)" touch /var/lib/probe 2>&1 || true; } | grep Read-only
await metrics_have 'sparsecore_backups 1'
systemctl stop sparsecore

: "It takes syslog on port 514, writes findings, learns and makes a backup."
sparsecore simulate --events 8000 --attack-rate 0.1 --exclude logic_download |
  runuser -u sparsecore -- sparsecore train - --store "$store" --steps 150 >/dev/null
sed -i 's/:5514"/:514"/' "$configuration"
systemctl start sparsecore
await answers
logger --server 127.0.0.1 --port 514 --udp hello
await metrics_have 'sparsecore_syslog_messages_total 1'
sparsecore simulate --events 2000 --attack-rate 0.1 --attacks logic_download --seed 2 >new.jsonl
sparsecore score new.jsonl --server "$server" --shared-history >/dev/null
await runuser -u nobody -g sparsecore -- grep -q . /var/log/sparsecore/findings.jsonl
sparsecore feedback add new.jsonl --server "$server" >/dev/null
sparsecore jobs start --detach --server "$server"
await has_idle_thread
# The gate may refuse what so small a model makes of it.
{ sparsecore jobs watch --server "$server" || true; } | grep -o '"verdict":{"accepted"'
sparsecore backup create --server "$server"
logrotate --force /etc/logrotate.d/sparsecore
grep CreateBackup /var/log/sparsecore/audit.jsonl.1

: "An upgrade restarts it, with the same store and configuration."
sparsecore models list --server "$server" >versions.json
before=$(property MainPID)
sparsecore-offline/install.sh --yes
await answers
[[ $(property MainPID) != "$before" ]]
sparsecore models list --server "$server" | cmp - versions.json
grep '^syslog-udp.*:514"' "$configuration"

: "An upgrade leaves a stopped service stopped."
systemctl stop sparsecore
[[ $(property Result) == success ]]
sparsecore-offline/install.sh --yes
[[ $(property ActiveState) == inactive ]]

: "It serves a restored backup."
mv "$store" "$store.newer"
runuser -u sparsecore -- sparsecore backup restore --backup-dir /var/backups/sparsecore --store "$store"
systemctl start sparsecore
await answers
sparsecore models list --server "$server" | cmp - versions.json
systemctl stop sparsecore

: "With the drop-in, it loads CANN."
groupadd HwHiAiUser
cp /usr/share/sparsecore/deploy/systemd/ascend.conf "$overrides"
systemctl daemon-reload
systemctl start sparsecore
await metrics_have 'sparsecore_device_up{device="0"} 1'

: "A purge stops it, and keeps what can't be made again."
apt-get purge --yes sparsecore | grep 'Keeping /var/lib/sparsecore'
[[ $(property MainPID) == 0 && ! -e $configuration ]]
sparsecore-offline/install.sh --yes
[[ $(property UnitFileState) == disabled ]]
runuser -u sparsecore -- sparsecore models list --store "$store" | cmp - versions.json
runuser -u sparsecore -- sparsecore backup verify --backup-dir /var/backups/sparsecore
