#!/bin/sh
# Installs the SparseCore in this folder, in place of any other version, and those of the other packages
# here that the host lacks. Run it as root. Arguments go to apt-get.
set -eu
cd "$(dirname "$0")"

# This folder is the only source, so apt tries no mirror.
exec apt-get install --with-source "$PWD/Packages" \
  -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts=/dev/null \
  --reinstall --allow-downgrades --no-remove "$@" ./sparsecore_*.deb
