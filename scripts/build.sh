#!/usr/bin/env bash
# Installs the Debian 12 packages that are missing, and builds into build/.
#
#   scripts/build.sh [-DOPTION=VALUE...] [TARGET...]    with no target, builds everything
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

options=()
targets=()
for argument in "$@"; do
  case $argument in
    -D*) options+=("$argument") ;;
    *) targets+=("$argument") ;;
  esac
done

packages=(
  ccache cmake g++ mold ninja-build pkgconf protobuf-compiler protobuf-compiler-grpc
  # The engine and the trainer.
  libabsl-dev libcsv-dev libhwy-dev libprotobuf-dev libre2-dev libsimdjson-dev libxxhash-dev
  libarchive-dev libeigen3-dev libicu-dev libpugixml-dev zlib1g-dev
  # The server.
  libcli11-dev libfmt-dev libgrpc++-dev librocksdb-dev libspdlog-dev nlohmann-json3-dev
  prometheus-cpp-dev libboost1.81-dev librdkafka-dev libssl-dev libtomlplusplus-dev
  # Tests and benchmarks.
  libbenchmark-dev libgmock-dev libgtest-dev
)
scripts/install.sh "${packages[@]}"

cmake --preset release --log-level=WARNING "${options[@]}" >/dev/null
cmake --build --preset release --parallel "$(scripts/jobs.sh)" --target "${targets[@]:-all}"
