#ifndef SPARSECORE_ENGINE_EVENTS_EVENT_PARSER_H_
#define SPARSECORE_ENGINE_EVENTS_EVENT_PARSER_H_

#include <memory>

#include "absl/status/status.h"
#include "engine/events/event.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record.h"

namespace sparsecore {

// Turns records into events. It keeps buffers and no other state: a record and the settings decide
// the event. Not thread-safe; give each thread its own.
class EventParser {
 public:
  EventParser();
  ~EventParser();

  // Overwrites `event`. Fails with InvalidArgument, naming the field and the remedy, if the record
  // is past a limit or its time can't be read.
  absl::Status Parse(const Record& record, const ParserSettings& settings, Event& event);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_EVENT_PARSER_H_
