sparsecore_library(sparsecore_events
  SOURCES
    event_parser.cc
    record_reader.cc
    roles.cc
    source_rules.cc
    syslog_framer.cc
    files/byte_source.cc
    files/cell_splitter.cc
    files/line_source.cc
    files/regional_number.cc
    files/table_layout.cc
    files/table_reader.cc
    files/transcoder.cc
    files/unreadable_files.cc
    files/zeek_reader.cc
    formats/auditd.cc
    formats/cef.cc
    formats/columns.cc
    formats/dialects.cc
    formats/json_flattener.cc
    formats/key_values.cc
    formats/line_parser.cc
    formats/pair_scanner.cc
    formats/syslog.cc
    values/label.cc
    values/text.cc
    values/timestamp.cc
    values/written_time.cc
  PUBLIC sparsecore_base
  PRIVATE absl::time simdjson::simdjson PkgConfig::re2 ZLIB::ZLIB ${CSV_LIBRARY})
# One unit, so that the small steps of parsing an event are inlined into one another.
set_target_properties(sparsecore_events PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
