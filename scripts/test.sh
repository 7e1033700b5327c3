#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to build.sh.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/build.sh "$@"
scripts/install.sh bsdutils curl debhelper jq kcat openssl python3 python3-yaml rsyslog rsyslog-openssl
scripts/install.sh chromium chromium-driver python3-selenium python3-venv libgomp1
scripts/install.sh liblua5.3-0 libopentracing-c-wrapper0 # What HAProxy links.
scripts/unpack.sh haproxy
scripts/unpack.sh prometheus
ctest --preset release --parallel "$(scripts/jobs.sh)" --no-tests=error
