sparsecore_library(sparsecore_events
  SOURCES
    event_parser.cc
    record_reader.cc
    syslog_framer.cc
    files/byte_source.cc
    files/cell_splitter.cc
    files/line_source.cc
    files/regional_number.cc
    files/table_layout.cc
    files/table_reader.cc
    files/unreadable_files.cc
    formats/json_flattener.cc
    values/label.cc
    values/text.cc
    values/timestamp.cc
    values/written_time.cc
  PUBLIC sparsecore_base
  PRIVATE absl::time simdjson::simdjson PkgConfig::re2 ZLIB::ZLIB ${CSV_LIBRARY})
