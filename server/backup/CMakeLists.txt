sparsecore_library(sparsecore_backup
  SOURCES backup_directory.cc backup_keeper.cc directory_lock.cc restore.cc
  PUBLIC sparsecore_access sparsecore_backup_proto sparsecore_store
  PRIVATE PkgConfig::prometheus PkgConfig::rocksdb spdlog::spdlog)
