sparsecore_library(sparsecore_access
  SOURCES access_control.cc audit_log.cc identities.cc
  PUBLIC sparsecore_net
  PRIVATE OpenSSL::Crypto PkgConfig::re2 spdlog::spdlog)
