#ifndef SPARSECORE_ENGINE_ASSESSMENT_H_
#define SPARSECORE_ENGINE_ASSESSMENT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "engine/model/model.h"

namespace sparsecore {

// Whether the model knows an event's kind of log. It can't judge one that it doesn't: every event
// would look strange. So such a kind reports itself once, and is then quiet.
enum class Kinship : uint8_t { kKnown, kNew, kReported };

// What a model makes of one event.
struct Assessment {
  float score = 0;
  // The share of its kind's normal events that are less strange than it.
  float novelty = 0;
  Kinship kind = Kinship::kKnown;
  // The score counts. It does for an unknown kind too if most of the event's words are known, or a
  // relay's new header would hide every attack behind it.
  bool legible = true;
  // The log-odds in the score that come from the event's strange values, not from the network.
  float lift = 0;

  bool ScoreAlerts(const Thresholds& thresholds) const {
    return legible && score >= thresholds.score;
  }
  // The score alerts, and not just by its lift.
  bool IsKnownAttack(const Thresholds& thresholds) const;
  bool Alerts(const Thresholds& thresholds) const {
    return ScoreAlerts(thresholds) || kind == Kinship::kNew ||
           (kind == Kinship::kKnown && novelty >= thresholds.novelty);
  }

  bool operator==(const Assessment&) const = default;
};

// All of an assessment that does not need the network.
struct FirstLook {
  // `logit` is the network's, if the model has a classifier.
  Assessment Conclude(const Model& model, float logit) const;

  float novelty = 0;
  Kinship kind = Kinship::kKnown;  // Only a History can tell that an unknown one is new.
  bool legible = true;
  float lift = 0;
  Neighbours::Pull pull;
};

// Scoring and training both come through here. Its buffers are reused. Not thread-safe.
class Assessor {
 public:
  FirstLook Look(const Model& model, const Digest& digest, const Snapshot& snapshot);

  // Of the last event, if the model has a baseline.
  std::span<const uint64_t> marks() const { return marks_; }

 private:
  std::vector<Observation> observations_;
  std::vector<uint64_t> marks_;
  std::vector<PartFeature> features_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_ASSESSMENT_H_
