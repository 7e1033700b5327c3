#ifndef SPARSECORE_ENGINE_DETECT_REASONS_H_
#define SPARSECORE_ENGINE_DETECT_REASONS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/detect/gauge.h"
#include "engine/events/event.h"
#include "engine/features/tokenised_event.h"

namespace sparsecore {

// The attack's name in an alert that only novelty raised.
inline constexpr absl::string_view kNovelAttack = "novel";

// A field, or a word or a value in one, or a remark in brackets about one. It points into the
// Scorer.
struct Reason {
  absl::string_view field;
  absl::string_view text;    // As it was written.
  float weight = 0;          // Its share of the evidence, 0 to 1.
  absl::string_view detail;  // Why it is odd, in a sentence. Empty if the text says it all.
};

// A detector's own account of what is odd.
struct Remark {
  std::string field;
  std::string text;
  std::string detail;
  bool is_about_history = false;  // The event would be harmless alone.
};

struct Explanation {
  static constexpr size_t kMaxReasons = 3;

  absl::string_view attack;     // Empty unless the event alerts. It points into the model.
  std::vector<Reason> reasons;  // Strongest first. At least one, if the event has any field.
  float history_weight = 0;     // The share of the evidence that is in the events before it.
  absl::string_view detector;   // The name of the one that explains it.
  uint64_t cause = 0;           // Alerts of one source that share it belong in one finding.
  std::optional<Gauge> gauge;
};

// How strongly each part of one event points to an attack.
class EvidenceByPart {
 public:
  void Reset(const TokenisedEvent& tokenised) {
    parts_ = tokenised.parts() + tokenised.values().size();
    evidence_.assign(parts_ + 2, 0);
    remark.reset();
  }

  // `part` is one of the event's, kHistoryPart or kWholeEvent.
  void Add(uint32_t part, float evidence) {
    evidence_[part < parts_ ? part : parts_ + (kHistoryPart - part)] += evidence;
  }

  // Overwrites the reasons and the history's weight in `explanation`. `named` are the event's
  // NamedValues().
  void PickReasons(const Event& event, const Record& named, const TokenisedEvent& tokenised,
                   Explanation& explanation);

  std::optional<Remark> remark;  // A detector may set this too.

 private:
  size_t parts_ = 0;

  // For each part and each value, then the history, then the whole event.
  std::vector<float> evidence_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_DETECT_REASONS_H_
