sparsecore_library(sparsecore_base
  SOURCES base/hash.cc base/tail_curve.cc base/thread_pool.cc
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::time Threads::Threads
  PRIVATE PkgConfig::xxhash)

add_subdirectory(events)

sparsecore_library(sparsecore_kernels
  SOURCES
    kernels/fast_kernels.cc
    kernels/reference_kernels.cc
    tensor/block_matrix.cc
    tensor/embedding_table.cc
    tensor/int8_matrix.cc
    tensor/triplet_tensor.cc
  PRIVATE hwy::hwy)
set_target_properties(sparsecore_kernels PROPERTIES UNITY_BUILD OFF)
# AVX3_DL has a dot product of bytes. The kernels keep arrays of vectors in registers, which SVE's
# sizeless types don't allow.
target_compile_definitions(sparsecore_kernels PUBLIC HWY_WANT_AVX3_DL
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # Highway's NEON target. GCC can't inline its vectors into a std::array that was built for less.
  target_compile_options(sparsecore_kernels PUBLIC -march=armv8-a+crypto)
endif()

sparsecore_library(sparsecore_engine
  SOURCES
    backend/auto_backend.cc
    backend/cpu/cpu_backend.cc
    backend/made_up.cc
    detect/behaviour/behaviour_detector.cc
    detect/behaviour/first_seen.cc
    detect/behaviour/judgement.cc
    detect/notices.cc
    detect/behaviour/process.cc
    detect/behaviour/rates.cc
    detect/behaviour/schedule.cc
    detect/behaviour/sessions.cc
    detect/drift.cc
    detect/unseen.cc
    detect/combiner.cc
    detect/field_aligner.cc
    detect/network_detector.cc
    detect/new_wording.cc
    detect/novelty_detector.cc
    detect/reasons.cc
    detect/thresholds.cc
    features/feature_fitter.cc
    features/featuriser.cc
    features/forest.cc
    features/forest_inputs.cc
    features/history.cc
    features/log_kinds.cc
    features/masked_text.cc
    features/observations.cc
    features/outline.cc
    features/sightings.cc
    features/signals.cc
    features/source_history.cc
    features/state/entity_state.cc
    features/state/level_tracker.cc
    features/state/rate_tracker.cc
    features/state/session_tracker.cc
    features/state/stream_tracker.cc
    features/text/cues.cc
    features/text/templater.cc
    features/text/text_scanner.cc
    features/value_names.cc
    features/text/value_types.cc
    features/text/word_slots.cc
    features/tokenised_event.cc
    features/usual_rows.cc
    features/volatile_values.cc
    model/baseline.cc
    model/forward.cc
    model/model_codec.cc
    model/neighbours.cc
    model/false_findings.cc
    model/profile_codec.cc
    model/schema.cc
    model/weights.cc
    open_backend.cc
    scorer.cc
  PUBLIC sparsecore_base sparsecore_events sparsecore_kernels absl::flat_hash_map absl::flat_hash_set
  PRIVATE Eigen3::Eigen sparsecore_history_proto sparsecore_model_proto)

add_subdirectory(backend/ascend)
