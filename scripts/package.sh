#!/usr/bin/env bash
# Builds the programs, and from them build/package/sparsecore_VERSION_ARCHITECTURE.deb. Arguments go
# to build.sh. DEBFULLNAME and DEBEMAIL name the package's maintainer.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/build.sh "$@" sparsecore sparsecore-load
packaging/make_deb.sh build build/package
