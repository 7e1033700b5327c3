# What either image must do, for run_image() in dockerfile.sh.
# shellcheck shell=bash disable=SC2153

((UID != 0))
store=/var/lib/sparsecore/store
server=127.0.0.1:50051
sparsecore-load --help >/dev/null
"${ENTRYPOINT[@]}" simulate --events 3000 --attack-rate 0.1 >/tmp/events.jsonl
"${ENTRYPOINT[@]}" train /tmp/events.jsonl --store "$store" --steps 50 >/dev/null
# This takes one of glibc's plug-ins.
printf 'user=\xd6\xd0 ok=1\n' | sparsecore parse - --encoding GBK | grep $'\xe4\xb8\xad'

"${ENTRYPOINT[@]}" "${CMD[@]}" &
for _ in {1..300}; do
  sparsecore models show --server "$server" >/dev/null 2>&1 && break
  sleep 0.2
done
head -n 100 /tmp/events.jsonl | sparsecore score - --server "$server" | grep -c '"score"' | grep -x 100
sparsecore backup create --server "$server"
kill $!
wait $!
