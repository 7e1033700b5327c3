#ifndef SPARSECORE_ENGINE_FEATURES_SOURCE_HISTORY_H_
#define SPARSECORE_ENGINE_FEATURES_SOURCE_HISTORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/events/event.h"
#include "engine/features/digest.h"
#include "engine/features/snapshot.h"
#include "engine/features/source_clock.h"

namespace sparsecore {

namespace stored {
class SourceData;
}  // namespace stored

// What is remembered of one source: its last few events, and the recent values of its fields.
class SourceHistory {
 public:
  // Past this, a new field replaces the one longest unsent.
  static constexpr size_t kMaxFields = 64;

  // Adds an event, and overwrites `snapshot` with how it relates to the ones before.
  void Advance(const Digest& digest, const Event& event, Snapshot& snapshot);

  // In source_history_codec.cc. Decode() gives nothing if `data` is not what Encode() makes.
  void Encode(stored::SourceData& data) const;
  static std::optional<SourceHistory> Decode(const stored::SourceData& data);

  static constexpr size_t MaxBytes() {
    return sizeof(SourceHistory) + kMaxFields * sizeof(FieldHistory);
  }

 private:
  struct FieldHistory {
    double number = 0;  // The latest value; NaN if that was no number.
    FieldTrace trace;
    std::array<uint32_t, 6> recent{};  // Distinct values, latest first.
    uint32_t last_event = 0;
    uint8_t known = 0;  // How many of `recent` are in use.

    void Observe(const DigestField& field);
  };

  void ObserveFields(const Digest& digest);
  bool MakeRoom();

  std::vector<FieldHistory> fields_;  // By rising name.
  std::array<uint32_t, Snapshot::kDepth> shapes_{};
  std::array<float, Snapshot::kDepth> gaps_{};
  SourceClock clock_;
  uint32_t events_ = 0;  // May wrap: only differences are used.
  uint8_t depth_ = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_FEATURES_SOURCE_HISTORY_H_
