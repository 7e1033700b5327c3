#!/usr/bin/env bash
# Runs the tests of the engine, the store and the alert path under ASan with UBSan, and the tests that
# use threads under TSan. It builds only what they need, into build-asan/ and build-tsan/.
#
#   scripts/sanitize.sh [asan] [tsan]    by default, both
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

presets=("$@")
((${#presets[@]} > 0)) || presets=(asan tsan)
scripts/build.sh sparsecore_base # For the packages.
jobs=$(scripts/jobs.sh)

# run PRESET PATTERN EXECUTABLE...: builds them, and runs those of their tests that match.
run() {
  local labels
  labels=$(IFS='|' && echo "^(${*:3})\$")
  cmake --preset "$1" --log-level=WARNING >/dev/null
  cmake --build --preset "$1" --parallel "$jobs" --target "${@:3}"
  # A sanitizer has its own heap, which the test of memory over many versions can't measure.
  # librdkafka starts its threads with thrd_create, which GCC 12's TSan does not intercept: it crashes.
  ctest --preset "$1" --parallel "$jobs" --no-tests=error --tests-regex "$2" \
    --label-regex "$labels" --exclude-regex 'MemoryAndTheStoreLevelOff|^Kafka(Tanks)?Test'
}

# Under a sanitizer, the stand-in for CANN is too slow for all of ascend_test.
for preset in "${presets[@]}"; do
  case $preset in
    asan)
      run asan . engine_test events_test store_test alerts_test
      run asan 'WorkQueue|OddShapes|LongEvents|StepsFollow' ascend_test
      ;;
    tsan)
      run tsan . alerts_test serving_test learning_test replica_test delivery_test
      run tsan Thread engine_test # Those that use threads say so in their names.
      run tsan 'WorkQueue|CallersShareCards|SwapsUnderLoad|InOtherThreads' ascend_test
      ;;
    *)
      echo "There is no sanitizer '$preset'; name asan or tsan" >&2
      exit 2
      ;;
  esac
done
