#ifndef SPARSECORE_ENGINE_EXPLAIN_EXPLAINER_H_
#define SPARSECORE_ENGINE_EXPLAIN_EXPLAINER_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "engine/assessment.h"
#include "engine/events/event.h"
#include "engine/features/digest.h"
#include "engine/features/featuriser.h"
#include "engine/model/model.h"

namespace sparsecore {

// The attack of an alert that only novelty raised.
inline constexpr absl::string_view kNovelAttack = "novel";

// A field, or a word of one. It points into the event.
struct Reason {
  absl::string_view field;
  absl::string_view text;  // As it was written.
  float weight = 0;        // Its share of the evidence, 0 to 1.
};

struct Explanation {
  static constexpr size_t kMaxReasons = 3;

  absl::string_view attack;     // Empty unless the event alerts. It points into the model.
  std::vector<Reason> reasons;  // Strongest first. At least one, if the event has any field.
  float history_weight = 0;     // The share of the evidence that is in the events before it.
};

// Says what drove a score, or novelty if that alone alerts. Not thread-safe.
class Explainer {
 public:
  // Valid until the next call.
  const Explanation& Explain(const Model& model, const Event& event, const Snapshot& snapshot,
                             const Assessment& assessment);

 private:
  // Each adds to evidence_. The first returns the attack's name.
  absl::string_view WeighForAttack(const Model& model, const Snapshot& snapshot);
  void WeighForNovelty(const Baseline& baseline, const Snapshot& snapshot);
  float& EvidenceOf(uint32_t part);
  void PickReasons(const Event& event);

  Digest digest_;
  std::vector<PartFeature> features_;
  std::vector<Observation> observations_;
  std::vector<float> logits_;
  std::vector<float> evidence_;  // For each part, then the history, then the whole event.
  Explanation explanation_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EXPLAIN_EXPLAINER_H_
