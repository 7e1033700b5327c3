sparsecore_library(sparsecore_net
  SOURCES
    address.cc connection_gate.cc sockets.cc subnet.cc syslog_inbox.cc syslog_listener.cc
    syslog_sender.cc tls_files.cc
  PUBLIC sparsecore_text absl::time
  PRIVATE sparsecore_events OpenSSL::SSL PkgConfig::re2)
target_include_directories(sparsecore_net SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
