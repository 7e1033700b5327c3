#!/usr/bin/env bash
# Prints how many compilers to run at once: one a core, as far as memory goes. Set JOBS to choose.
set -euo pipefail

kib_per_job=$((1536 * 1024))
kib=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
# A container sees the whole host in /proc/meminfo.
for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
  if [[ -r $file && $(<"$file") =~ ^[0-9]+$ ]] && ((BASH_REMATCH[0] / 1024 < kib)); then
    kib=$((BASH_REMATCH[0] / 1024))
  fi
done

jobs=$(nproc)
((jobs * kib_per_job <= kib)) || jobs=$((kib / kib_per_job))
echo "${JOBS:-$((jobs > 0 ? jobs : 1))}"
