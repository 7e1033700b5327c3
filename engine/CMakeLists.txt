sparsecore_library(sparsecore_base
  SOURCES base/hash.cc
  PUBLIC absl::status absl::statusor absl::strings absl::str_format
  PRIVATE PkgConfig::xxhash)

add_subdirectory(events)
