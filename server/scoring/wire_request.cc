#include "server/scoring/wire_request.h"

#include "absl/strings/str_cat.h"
#include "google/protobuf/stubs/common.h"
#include "proto/scoring.pb.h"
#include "server/base/wire_reader.h"

namespace sparsecore {
namespace {

absl::Status TooManyInRequest(int limit, absl::string_view what) {
  return absl::InvalidArgumentError(absl::StrCat("the request has more than the limit of ", limit,
                                                 " ", what, "; send them in smaller batches"));
}

// Each of these returns whether the message is well formed, and counts its values, unknown and
// repeated ones too, as `fields`. It gives up once they are past their limit.

// A field's name and value, or a time's seconds and nanoseconds.
bool CheckWirePair(absl::string_view pair, int& fields) {
  WireReader reader(pair);
  int values = 0;
  for (WireValue value; fields <= kMaxRequestFields && reader.Next(value);) {
    if (++values > 2) ++fields;
  }
  return reader.ok();
}

bool CheckWireEvent(absl::string_view event, int& fields) {
  WireReader reader(event);
  for (WireValue value; fields <= kMaxRequestFields && reader.Next(value);) {
    ++fields;
    const auto is = [&](int field) { return value.field == field; };
    if ((is(v1::Event::kFieldsFieldNumber) || is(v1::Event::kTimeFieldNumber)) &&
        !CheckWirePair(value.bytes, fields)) {
      return false;
    }
    if ((is(v1::Event::kTextFieldNumber) || is(v1::Event::kSourceFieldNumber)) &&
        !google::protobuf::internal::IsStructurallyValidUTF8(
            value.bytes.data(), static_cast<int>(value.bytes.size()))) {
      return false;
    }
  }
  return reader.ok();
}

}  // namespace

absl::Status WireRequest::Read(absl::string_view bytes) {
  events.clear();
  history_scope = 0;
  explain = false;
  int fields = 0;
  bool is_sound = true;
  WireReader reader(bytes);
  for (WireValue value; is_sound && reader.Next(value);) {
    if (value.has_bytes && value.field == v1::ScoreRequest::kEventsFieldNumber) {
      if (size() == kMaxRequestEvents) return TooManyInRequest(kMaxRequestEvents, "events");
      is_sound = CheckWireEvent(events.emplace_back(value.bytes), fields);
    } else if (value.has_varint && value.field == v1::ScoreRequest::kHistoryScopeFieldNumber) {
      history_scope = value.number;
    } else if (value.has_varint && value.field == v1::ScoreRequest::kExplainFieldNumber) {
      explain = value.number != 0;
    } else {
      ++fields;
    }
    if (fields > kMaxRequestFields) return TooManyInRequest(kMaxRequestFields, "fields");
  }
  if (is_sound && reader.ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the request is not a valid ScoreRequest; if an event's `text` or `source` is not UTF-8, "
      "send it in `message` or `fields`");
}

}  // namespace sparsecore
