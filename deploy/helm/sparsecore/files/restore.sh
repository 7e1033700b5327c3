#!/bin/sh
# Puts backup $1 in the store's place, once, and keeps the store that was there. It may be cut off
# anywhere and run again.
set -eu
cd /var/lib/sparsecore
if [ ! -d "before-restore-$1" ]; then
  rm -rf "restoring-$1"
  sparsecore backup restore "$1" --backup-dir /var/backups/sparsecore --store "restoring-$1"
  mkdir -p store
  mv store "before-restore-$1"
fi
if [ -d "restoring-$1" ]; then mv -T "restoring-$1" store; fi
