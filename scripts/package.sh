#!/usr/bin/env bash
# Builds the programs, and from them build/package/sparsecore_VERSION_ARCHITECTURE.deb. Arguments go
# to build.sh.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/build.sh "$@" sparsecore sparsecore-load
scripts/install.sh debhelper
packaging/make_deb.sh build build/package
