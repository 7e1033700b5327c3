#ifndef SPARSECORE_ENGINE_FEATURES_OUTLINE_H_
#define SPARSECORE_ENGINE_FEATURES_OUTLINE_H_

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "engine/events/event.h"

namespace sparsecore {

class TokenisedEvent;

// Where in an event something stands.
struct Place {
  enum class Origin : uint8_t { kField, kValue };

  Origin origin = Origin::kField;
  uint32_t index = 0;  // Among the event's fields, or among TokenisedEvent::values().
};

// As it was written.
absl::string_view TextAt(Place place, const Event& event, const TokenisedEvent& tokenised);

// In the order in which they matter. Stored models depend on the numbers.
enum class EntityRole : uint8_t { kSource, kUser, kAddress, kAction, kPort, kOther };

// A field or a value that names someone or something.
struct Entity {
  uint64_t subject = 0;  // The hash of its field's name, or its slot.
  uint64_t value = 0;    // Hash.
  Place place;
  EntityRole role = EntityRole::kOther;
};

// A number that says how much.
struct Measurement {
  // The row usually has it, and this one does not. Then it has no place either.
  bool is_missing() const { return std::isnan(value); }

  uint32_t name = 0;  // The top half of its subject.
  float value = 0;
  Place place;
};

// Who did what in an event, and what it measured. It leaves out the source, which an envelope may
// still supply. Stored models depend on the hashes.
struct Outline {
  static constexpr size_t kMaxEntities = 10;
  static constexpr size_t kMaxMeasurements = 128;

  // What happened: the fields' names, the message's constant words, and values such as an action or
  // a result. Never who, when or how much.
  uint64_t activity = 0;
  // What the measurements are of, within the source: the activity, their names, and any tag.
  uint64_t series = 0;
  uint64_t topic = 0;             // The same, whichever fields it has.
  std::optional<Entity> session;  // An id that the events of one session share.
  std::optional<Place> tag;       // The name of what it measures, if a word in it is that.
  std::vector<Entity> entities;   // By role.
  std::vector<Measurement> measurements;
  // The hash of its lowest port, or 0. The other is the client's, and new each time.
  uint64_t service_port = 0;

  // Whether it has so few numbers that related ones must be in other events.
  bool is_narrow() const {
    return !measurements.empty() && measurements.size() <= 2 &&
           measurements[0].place.origin == Place::Origin::kField;
  }
};

// Finds entities by their values' types and their usual names. Not thread-safe.
class OutlineReader {
 public:
  // `wording` is a hash of the message's constant words. `tokenised` need not have an outline yet.
  void Read(const Event& event, const TokenisedEvent& tokenised, uint64_t wording,
            Outline& outline);

 private:
  enum class Use : uint8_t { kNone, kUser, kPort, kAction, kTag, kSession };

  static Use ReadUse(absl::string_view written);
  Use UseOf(absl::string_view written, uint64_t hash);
  void AddFields(const Event& event, const TokenisedEvent& tokenised, Outline& outline);
  void AddValues(const Event& event, const TokenisedEvent& tokenised, Outline& outline);
  // Returns whether `use` says what the entity is.
  bool AddByUse(Use use, Entity entity, Outline& outline);

  absl::flat_hash_map<uint64_t, Use> known_names_;  // The same few come in every event.

  uint64_t tags_ = 0;
  uint64_t other_words_ = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_OUTLINE_H_
