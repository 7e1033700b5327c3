#ifndef SPARSECORE_ENGINE_EVENTS_ENVELOPE_H_
#define SPARSECORE_ENGINE_EVENTS_ENVELOPE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "engine/events/event.h"
#include "engine/events/parser_settings.h"

namespace sparsecore {

// What an event's transport knows of it, such as the address that a datagram came from.
struct Envelope {
  std::string sender;
  std::optional<int64_t> time_micros;

  // What the event says of itself wins, and a role that the settings turn off stays off. An event
  // with no time gets no source either, so that it is scored alone, as it would be in a file.
  void Complete(const ParserSettings& settings, Event& event) const {
    if (!event.time_micros && !settings.time_field.empty()) event.time_micros = time_micros;
    if (event.source.empty() && !settings.source_field.empty() && event.time_micros) {
      event.source = sender;
    }
  }
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_ENVELOPE_H_
