#include "server/ingest/otlp_reader.h"

#include <bit>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "engine/events/record.h"
#include "engine/events/values/text.h"
#include "fmt/format.h"
#include "proto/otlp.pb.h"
#include "server/base/wire_event.h"
#include "server/base/wire_reader.h"

namespace sparsecore {
namespace {

namespace otlp = opentelemetry::proto::collector::logs::v1;

absl::Status ForEachWireValue(absl::string_view message,
                              absl::FunctionRef<absl::Status(const WireValue&)> visit) {
  WireReader reader(message);
  for (WireValue value; reader.Next(value);) SC_RETURN_IF_ERROR(visit(value));
  return reader.ok() ? absl::OkStatus() : absl::InvalidArgumentError("this is not valid OTLP");
}

// Visits the fields with that number, which hold messages or bytes.
absl::Status ForEachNested(absl::string_view message, int field,
                           absl::FunctionRef<absl::Status(absl::string_view)> visit) {
  return ForEachWireValue(message, [&](const WireValue& value) {
    return value.field == field && value.has_bytes ? visit(value.bytes) : absl::OkStatus();
  });
}

// The last of them, as protobuf has it. Empty if there is none.
absl::StatusOr<absl::string_view> FindNested(absl::string_view message, int field) {
  absl::string_view found;
  SC_RETURN_IF_ERROR(ForEachNested(message, field, [&](absl::string_view bytes) {
    found = bytes;
    return absl::OkStatus();
  }));
  return found;
}

// Visits the keys, and the encoded AnyValues, of the KeyValues in the fields with that number.
absl::Status ForEachKeyValue(
    absl::string_view message, int field,
    absl::FunctionRef<absl::Status(absl::string_view key, absl::string_view value)> visit) {
  return ForEachNested(message, field, [&](absl::string_view pair) {
    SC_ASSIGN_OR_RETURN(const auto key, FindNested(pair, otlp::KeyValue::kKeyFieldNumber));
    SC_ASSIGN_OR_RETURN(const auto value, FindNested(pair, otlp::KeyValue::kValueFieldNumber));
    return visit(key, value);
  });
}

absl::StatusOr<absl::string_view> HostOf(absl::string_view resource_logs) {
  SC_ASSIGN_OR_RETURN(const auto resource,
                      FindNested(resource_logs, otlp::ResourceLogs::kResourceFieldNumber));
  absl::string_view host;
  absl::string_view service;
  const auto note = [&](absl::string_view key, absl::string_view value) {
    SC_ASSIGN_OR_RETURN(const auto text,
                        FindNested(value, otlp::AnyValue::kStringValueFieldNumber));
    if (key == "host.name") host = text;
    // The SDKs make that one up when they are given none.
    if (key == "service.name" && !absl::StartsWith(text, "unknown_service")) service = text;
    return absl::OkStatus();
  };
  SC_RETURN_IF_ERROR(ForEachKeyValue(resource, otlp::Resource::kAttributesFieldNumber, note));
  return (host.empty() ? service : host).substr(0, kMaxSourceBytes);
}

absl::Status WalkLogRecords(
    absl::string_view request,
    absl::FunctionRef<absl::Status(absl::string_view, absl::string_view)> visit) {
  return ForEachNested(
      request, otlp::ExportLogsServiceRequest::kResourceLogsFieldNumber, [&](auto resource) {
        SC_ASSIGN_OR_RETURN(const absl::string_view host, HostOf(resource));
        return ForEachNested(resource, otlp::ResourceLogs::kScopeLogsFieldNumber, [&](auto scope) {
          return ForEachNested(scope, otlp::ScopeLogs::kLogRecordsFieldNumber,
                               [&](absl::string_view record) { return visit(record, host); });
        });
      });
}

// Gathers values under their dotted names. Past a limit, it keeps what fits.
class OtlpFlattener {
 public:
  absl::Status AddNamed(absl::string_view key, absl::string_view any_value, size_t depth) {
    const size_t prefix = name_.size();
    absl::StrAppend(&name_, prefix == 0 ? "" : ".", key.substr(0, kMaxNameBytes + 1));
    if (name_.size() > kMaxNameBytes) {
      truncated_ = true;
      name_.resize(kMaxNameBytes);
    }
    absl::Status status = Add(any_value, depth);
    name_.resize(prefix);
    return status;
  }

  absl::Status Add(absl::string_view any_value, size_t depth) {
    if (depth > kMaxJsonDepth) {
      truncated_ = true;
      return AddField(any_value);  // Still encoded, but its words can be read.
    }
    return ForEachWireValue(any_value, [&](const WireValue& value) {
      switch (value.field) {
        case otlp::AnyValue::kStringValue:
        case otlp::AnyValue::kBytesValue:
          return AddField(value.bytes);
        case otlp::AnyValue::kBoolValue:
          return AddField(value.number == 0 ? "false" : "true");
        case otlp::AnyValue::kIntValue:
          return AddField(absl::StrCat(static_cast<int64_t>(value.number)));
        case otlp::AnyValue::kDoubleValue:
          return AddField(fmt::to_string(std::bit_cast<double>(value.number)));
        case otlp::AnyValue::kArrayValue:
          return ForEachNested(value.bytes, otlp::ArrayValue::kValuesFieldNumber,
                               [&](absl::string_view element) { return Add(element, depth + 1); });
        case otlp::AnyValue::kKvlistValue:
          return ForEachKeyValue(value.bytes, otlp::KeyValueList::kValuesFieldNumber,
                                 [&](auto key, auto of) { return AddNamed(key, of, depth + 1); });
        default:
          return absl::OkStatus();
      }
    });
  }

  void Finish(v1::Event& event, Envelope& envelope) const {
    envelope.truncated =
        truncated_ || fields_.lost_fields() || fields_.byte_size() > kMaxRecordBytes;
    ToWireEvent(Shortened(fields_, kMaxRecordBytes), event);
  }

 private:
  absl::Status AddField(absl::string_view value) {
    fields_.AddWithinLimit(name_.empty() ? kRawLineField : name_, value);
    return absl::OkStatus();
  }

  Record fields_;
  std::string name_;
  bool truncated_ = false;
};

// These say how a record was collected, not what happened. A file of the same events has none.
bool IsBookkeeping(absl::string_view key) {
  return absl::StartsWith(key, "log.") || absl::StartsWith(key, "code.");
}

}  // namespace

absl::Status ForEachLogRecord(
    absl::string_view request,
    absl::FunctionRef<absl::Status(absl::string_view record, absl::string_view host)> visit) {
  size_t records = 0;
  SC_RETURN_IF_ERROR(WalkLogRecords(request, [&](absl::string_view, absl::string_view) {
    if (++records <= kMaxOtlpRecords) return absl::OkStatus();
    return PastLimitError("the request", kMaxOtlpRecords, "records", "send smaller batches");
  }));
  return WalkLogRecords(request, visit);
}

absl::Status ReadLogRecord(absl::string_view record, v1::Event& event, Envelope& envelope) {
  OtlpFlattener flattener;
  SC_RETURN_IF_ERROR(ForEachKeyValue(
      record, otlp::LogRecord::kAttributesFieldNumber, [&](auto key, absl::string_view value) {
        return IsBookkeeping(key) ? absl::OkStatus() : flattener.AddNamed(key, value, 1);
      }));
  SC_RETURN_IF_ERROR(ForEachWireValue(record, [&](const WireValue& value) {
    if (value.field == otlp::LogRecord::kTimeUnixNanoFieldNumber && value.number != 0) {
      envelope.time_micros = static_cast<int64_t>(value.number / 1000);
    }
    return value.field == otlp::LogRecord::kBodyFieldNumber ? flattener.Add(value.bytes, 0)
                                                            : absl::OkStatus();
  }));
  flattener.Finish(event, envelope);
  return absl::OkStatus();
}

}  // namespace sparsecore
