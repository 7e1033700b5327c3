sparsecore_test(server_test
  SOURCES rpc_test.cc scoring_test.cc store_test.cc text_test.cc
  LINK sparsecore_server PkgConfig::rocksdb)
