#ifndef SPARSECORE_SERVER_BASE_WIRE_EVENT_H_
#define SPARSECORE_SERVER_BASE_WIRE_EVENT_H_

#include "absl/functional/function_ref.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record.h"
#include "proto/learning.pb.h"
#include "proto/scoring.pb.h"

namespace sparsecore {

// Between the API's events and the engine's records.

// Overwrites `record` with a well-formed v1::Event, as it is encoded. The event's source gets the
// field name in `settings`. Its time stays typed.
void ToRecord(absl::string_view event, const ParserSettings& settings, Record& record);

// Fills an empty `event` so that ToRecord() gives `record` back.
void ToWireEvent(const Record& record, v1::Event& event);

// For showing a record: visits its typed time as the field "time", and then its fields.
void ForEachShownField(const Record& record, absl::FunctionRef<void(Field)> visit);

// The same into the fields of a listed alert or feedback, and back for Excerpt().
using ListedFields = google::protobuf::RepeatedPtrField<v1::Feedback::Field>;
ListedFields ToListedFields(const Record& record);
Record RecordOf(const ListedFields& fields);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_BASE_WIRE_EVENT_H_
