sparsecore_test(store_test
  SOURCES store_damage_test.cc store_test.cc text_test.cc
  LINK sparsecore_store PkgConfig::rocksdb)

sparsecore_test(alerts_test
  SOURCES
    alerts/context_test.cc alerts/grouping_test.cc alerts/journal_test.cc http_test.cc periodic_task_test.cc
    scoring_test.cc shadow_test.cc wire_request_test.cc
  LINK sparsecore_scoring sparsecore_simulator PkgConfig::rocksdb)

sparsecore_test(serving_test
  SOURCES
    backup_test.cc demo_tally_test.cc full_disk_test.cc overload_test.cc rpc_test.cc
    source_watch_test.cc swap_test.cc
    pipeline/access_test.cc pipeline/behaviour_test.cc pipeline/findings_test.cc pipeline/otlp_test.cc
    pipeline/losses_test.cc pipeline/syslog_test.cc pipeline/tls_test.cc
    pipeline/http_calls_test.cc pipeline/triage_test.cc
  LINK sparsecore_cli sparsecore_simulator OpenSSL::Crypto PkgConfig::rocksdb)

sparsecore_test(learning_test
  SOURCES
    learning/jobs_test.cc learning/recent_traffic_test.cc
    learning/submission_test.cc learning/versions_test.cc
  LINK sparsecore_scoring)

sparsecore_test(replica_test
  SOURCES
    replica/following_test.cc replica/history_file_test.cc replica/relaying_test.cc
    replica/survey_test.cc
  LINK
    sparsecore_health_proto sparsecore_server sparsecore_simulator OpenSSL::Crypto
    PkgConfig::rocksdb)

sparsecore_test(delivery_test
  SOURCES bad_disk_test.cc pipeline/delivery_test.cc pipeline/kafka_test.cc
  LINK sparsecore_server sparsecore_simulator OpenSSL::SSL PkgConfig::rdkafka PkgConfig::rocksdb)
