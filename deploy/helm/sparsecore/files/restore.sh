#!/bin/sh
# Puts backup $1 in the store's place, once, and keeps the store that was there. It may be cut off
# anywhere and run again.
set -eu
backups=/var/backups/sparsecore
cd /var/lib/sparsecore
if [ -e "restored-$1" ] || [ -d "before-restore-$1" ]; then
  echo "Backup $1 has been restored before. To repeat that, delete restored-$1 and before-restore-$1 in $PWD." >&2
else
  rm -rf "restoring-$1"
  # For the log, since a primary that is down can't be asked.
  sparsecore backup list --backup-dir $backups || true
  sparsecore backup restore "$1" --backup-dir $backups --store "restoring-$1"
  mkdir -p store
  mv store "before-restore-$1"
fi
if [ -d "restoring-$1" ]; then mv -T "restoring-$1" store; fi
# It outlasts the store that was kept, so that `helm rollback` to these values undoes nothing.
touch "restored-$1"
