#ifndef SPARSECORE_TRAINER_DATA_EXAMPLE_H_
#define SPARSECORE_TRAINER_DATA_EXAMPLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/events/record.h"
#include "engine/features/snapshot.h"

namespace sparsecore {

// A labelled event, in the form that any model can featurise.
struct Example {
  Record record;
  Snapshot history;
  std::string attack;        // Empty for normal traffic.
  uint64_t feedback_id = 0;  // The feedback that it came from; 0 if from a training file.
  // In a Memory: the model that was being made when it joined got it wrong. Limits are held
  // against this too, so that many small losses can't add up to a large one.
  bool misjudged = false;

  bool is_attack() const { return !attack.empty(); }
  bool operator==(const Example&) const = default;
};

// Some of a set of examples, which must outlive it.
using Selection = std::vector<const Example*>;

// What a model's later training needs of its earlier data. No event is in both sets.
struct Memory {
  std::vector<Example> replay;  // Mixed into training, so that the old is not forgotten.
  std::vector<Example> guard;   // Never trained on; candidates are judged on it.
};

std::string EncodeExample(const Example& example);
// The same for one that has no label.
std::string EncodeExample(const Record& record, const Snapshot& history);
absl::StatusOr<Example> DecodeExample(absl::string_view bytes);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_EXAMPLE_H_
