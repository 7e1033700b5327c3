sparsecore_library(sparsecore_store
  SOURCES
    activations.cc
    database.cc
    feedback_store.cc
    history_file.cc
    id_set.cc
    job_store.cc
    memories.cc
    mirror_store.cc
    model_store.cc
    records.cc
    retention.cc
    store_directory.cc
    survey_store.cc
    transaction.cc
  PUBLIC sparsecore_trainer sparsecore_version_proto absl::time
  PRIVATE PkgConfig::rocksdb)
