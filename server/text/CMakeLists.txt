sparsecore_library(sparsecore_text
  SOURCES explanation.cc json.cc line_file.cc outage_log.cc small_file.cc text.cc
  PUBLIC sparsecore_api_proto sparsecore_base nlohmann_json::nlohmann_json
  PRIVATE fmt::fmt PkgConfig::re2 spdlog::spdlog)
