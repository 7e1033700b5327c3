sparsecore_library(sparsecore_journal
  SOURCES
    alert_store.cc alert_writer.cc event_id.cc event_journal.cc event_ring.cc scored_batch.cc
  PUBLIC sparsecore_store sparsecore_text
  PRIVATE sparsecore_journal_proto PkgConfig::rocksdb spdlog::spdlog)
