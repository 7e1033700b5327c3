sparsecore_library(sparsecore_findings
  SOURCES
    alert_reader.cc ecs.cc finding_groups.cc finding_log.cc findings.cc forwarder.cc mutes.cc
  PUBLIC sparsecore_findings_proto sparsecore_journal sparsecore_net
  PRIVATE PkgConfig::rocksdb)
