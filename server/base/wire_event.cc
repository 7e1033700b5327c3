#include "server/base/wire_event.h"

#include <optional>

#include "google/protobuf/util/time_util.h"
#include "server/base/time.h"
#include "server/base/wire_reader.h"

namespace sparsecore {

using google::protobuf::util::TimeUtil;

namespace {

// Of a value that comes twice the last counts, as in any protobuf parser.
Field ReadWireField(absl::string_view encoded) {
  Field field;
  WireReader reader(encoded);
  for (WireValue part; reader.Next(part);) {
    if (!part.has_bytes) continue;
    if (part.field == v1::Event::Field::kNameFieldNumber) field.name = part.bytes;
    if (part.field == v1::Event::Field::kValueFieldNumber) field.value = part.bytes;
  }
  return field;
}

void MergeWireTime(absl::string_view encoded, google::protobuf::Timestamp& time) {
  using google::protobuf::Timestamp;
  WireReader reader(encoded);
  for (WireValue part; reader.Next(part);) {
    if (!part.has_varint) continue;
    if (part.field == Timestamp::kSecondsFieldNumber) {
      time.set_seconds(static_cast<int64_t>(part.number));
    }
    if (part.field == Timestamp::kNanosFieldNumber) {
      time.set_nanos(static_cast<int32_t>(part.number));
    }
  }
}

}  // namespace

void ToRecord(absl::string_view event, const ParserSettings& settings, Record& record) {
  absl::string_view source;
  std::optional<absl::string_view> line;
  std::optional<google::protobuf::Timestamp> time;
  WireValue part;
  for (WireReader reader(event); reader.Next(part);) {
    if (!part.has_bytes) continue;
    if (part.field == v1::Event::kSourceFieldNumber) source = part.bytes;
    if (part.field == v1::Event::kTimeFieldNumber) {
      MergeWireTime(part.bytes, time ? *time : time.emplace());
    }
    if (part.field == v1::Event::kMessageFieldNumber || part.field == v1::Event::kTextFieldNumber) {
      line = part.bytes;
    }
  }
  record.Clear();
  if (!source.empty() && !settings.source_field.empty()) record.Add(settings.source_field, source);
  if (time && !settings.time_field.empty()) {
    record.set_time_micros(absl::ToUnixMicros(FromTimestamp(*time)));
  }
  for (WireReader reader(event); reader.Next(part);) {
    if (!part.has_bytes || part.field != v1::Event::kFieldsFieldNumber) continue;
    const auto [name, value] = ReadWireField(part.bytes);
    record.Add(name, value);
  }
  if (line) record.Add(kRawLineField, *line);
}

void ToWireEvent(const Record& record, v1::Event& event) {
  if (record.time_micros()) {
    *event.mutable_time() = TimeUtil::MicrosecondsToTimestamp(*record.time_micros());
  }
  for (size_t index = 0; index < record.size(); ++index) {
    const auto [name, value] = record[index];
    v1::Event::Field& field = *event.add_fields();
    field.set_name(name.data(), name.size());
    field.set_value(value.data(), value.size());
  }
}

void ForEachShownField(const Record& record, absl::FunctionRef<void(Field)> visit) {
  if (record.time_micros()) {
    visit({"time",
           absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixMicros(*record.time_micros()),
                            absl::UTCTimeZone())});
  }
  for (size_t index = 0; index < record.size(); ++index) visit(record[index]);
}

ListedFields ToListedFields(const Record& record) {
  ListedFields fields;
  ForEachShownField(record, [&](Field shown) {
    v1::Feedback::Field& field = *fields.Add();
    field.set_name(shown.name.data(), shown.name.size());
    field.set_value(shown.value.data(), shown.value.size());
  });
  return fields;
}

Record RecordOf(const ListedFields& fields) {
  Record record;
  for (const v1::Feedback::Field& field : fields) record.Add(field.name(), field.value());
  return record;
}

}  // namespace sparsecore
