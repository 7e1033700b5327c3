#!/usr/bin/env bash
# Runs a command inside a root file system. It has mounts and process ids of its own, so however it
# ends, no mount and no process is left on the host.
#
#   enter.sh [OPTION...] ROOT COMMAND...
#
#   --user USER[:GROUP], --directory PATH, --env NAME=VALUE
#   --bind FOLDER:PATH    shows a folder of the host at PATH
#   --read-only           leaves only /tmp and those folders writable
#   --offline             leaves it no network but a loopback of its own
set -euo pipefail

if (($$ != 1)); then
  namespaces=(--mount --propagation private --pid --fork --kill-child)
  [[ " $* " != *" --offline "* ]] || namespaces+=(--net)
  exec unshare "${namespaces[@]}" "${BASH_SOURCE[0]}" "$@"
fi

user=0:0
directory=/
environment=(PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root)
binds=()
mode=rw
while [[ $1 == --* ]]; do
  case $1 in
    --user) user=$2 && shift ;;
    --directory) directory=$2 && shift ;;
    --env) environment+=("$2") && shift ;;
    --bind) binds+=("$2") && shift ;;
    --read-only) mode=ro ;;
    --offline) ip link set lo up ;;
    *) echo "$0: there is no option $1" >&2 && exit 2 ;;
  esac
  shift
done
root=$(realpath "$1")
shift

mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
mount -t devpts -o newinstance,ptmxmode=0666 devpts "$root/dev/pts"
mount -t tmpfs tmpfs "$root/dev/shm"
for bind in "${binds[@]}"; do mount --mkdir --bind "${bind%:*}" "$root${bind##*:}"; done
[[ $mode == rw ]] || mount -t tmpfs tmpfs "$root/tmp"
mount -o "remount,bind,$mode" "$root"

cd "$root"
pivot_root . .
hash -r
umount --lazy .
# No exec: as process 1 this shell collects orphans, and the command gets signals as usual.
/usr/sbin/chroot --userspec="$user" / env --ignore-environment --chdir="$directory" "${environment[@]}" "$@"
