#ifndef SPARSECORE_ENGINE_FEATURES_SNAPSHOT_H_
#define SPARSECORE_ENGINE_FEATURES_SNAPSHOT_H_

#include <array>
#include <cstdint>
#include <vector>

namespace sparsecore {

// How a field's value relates to the ones that its source sent before. Stored: keep the numbers.
enum class Change : uint8_t {
  kFirst = 0,     // The source has not sent this field before.
  kSame = 1,      // As last time.
  kReverted = 2,  // Back to the value before the last.
  kRecent = 3,    // Another of its recent values.
  kNew = 4,
};

// One field of a source, as of an event.
struct FieldTrace {
  uint32_t name = 0;      // Hash.
  uint32_t previous = 0;  // Hash of its latest value before this event.
  float step = 0;         // Its latest value less the one before, if both are numbers; else 0.
  uint8_t age = 0;        // Events since the source last sent it; 0 if it is in this one.
  Change change = Change::kFirst;          // Of its latest value.
  Change earlier_change = Change::kFirst;  // Of the value before that.
  uint8_t held = 0;  // How many times in a row the value before the latest was sent; at most 255.

  bool operator==(const FieldTrace&) const = default;
};

// What a source's history held when one event arrived. It depends on no model. With the event's
// record, it is all that is needed to score that event again or to train on it.
struct Snapshot {
  static constexpr int kDepth = 4;

  // How many earlier events are described, up to kDepth. At 0 the history is unknown.
  uint8_t depth = 0;
  // Of the events before this one, latest first: a hash of each one's shape, and the seconds from
  // it to the event after it, negative if unknown.
  std::array<uint32_t, kDepth> shapes{};
  std::array<float, kDepth> gaps{};
  std::vector<FieldTrace> fields;  // Of this event and the kDepth before it, by rising name.

  bool operator==(const Snapshot&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_SNAPSHOT_H_
