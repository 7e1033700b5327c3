sparsecore_test(server_test
  SOURCES rpc_test.cc scoring_test.cc store_test.cc text_test.cc
  LINK sparsecore_server PkgConfig::rocksdb)

sparsecore_test(serving_test
  SOURCES journal_test.cc shadow_test.cc wire_request_test.cc
  LINK sparsecore_server sparsecore_simulator PkgConfig::rocksdb)
