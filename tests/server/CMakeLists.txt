sparsecore_test(server_test
  SOURCES rpc_test.cc scoring_test.cc store_test.cc text_test.cc
  LINK sparsecore_server PkgConfig::rocksdb)

sparsecore_test(serving_test
  SOURCES
    full_disk_test.cc journal_test.cc shadow_test.cc swap_test.cc wire_request_test.cc
    backup_test.cc demo_tally_test.cc overload_test.cc source_watch_test.cc
    pipeline/access_test.cc pipeline/findings_test.cc pipeline/grouping_test.cc
    pipeline/otlp_test.cc pipeline/syslog_test.cc pipeline/tls_test.cc
  LINK sparsecore_cli sparsecore_simulator OpenSSL::Crypto PkgConfig::rocksdb)

sparsecore_test(learning_test
  SOURCES learning/jobs_test.cc learning/submission_test.cc learning/versions_test.cc
  LINK sparsecore_server)

sparsecore_test(replica_test
  SOURCES replica/following_test.cc replica/history_file_test.cc replica/relaying_test.cc
  LINK sparsecore_server sparsecore_health_proto sparsecore_simulator OpenSSL::Crypto PkgConfig::rocksdb)
