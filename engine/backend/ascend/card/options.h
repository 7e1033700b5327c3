#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_OPTIONS_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_OPTIONS_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "engine/backend/ascend/kernel/gather.h"
#include "engine/backend/ascend/model/padded_batch.h"

namespace sparsecore::ascend {

// How long a failed card is left alone. Each try resets it, so they should not come thick.
struct BackOff {
  // Doubles `last`, the pause before, unless the card has since served for the longest of them.
  absl::Duration After(absl::Duration last, absl::Duration served) const {
    return served >= longest ? first : std::clamp(2 * last, first, longest);
  }

  absl::Duration first = absl::Seconds(1);
  absl::Duration longest = absl::Minutes(1);
};

struct Options {
  // For opening a card, or for putting a model on it or taking one off.
  absl::Duration keeper_limit() const { return 3 * load_timeout; }
  absl::Duration close_limit() const { return load_timeout + patience; }

  // For each card. More keep it busier, since launching a small model takes longer than running it,
  // but each makes smaller batches and has its own activations.
  int workers = 2;
  // In one batch, of kEventCounts and at least 16. More spreads the launches over more events, and
  // takes more memory and a longer check at each swap.
  int64_t most_events = kEventCounts.back();
  // Launches a batch as one recorded graph. Huawei calls this experimental.
  bool capture_graphs = false;
  std::string kernel_library = kGatherKernelLibrary;
  // Of a card's time, while it also scores. More ends a job sooner, and delays more batches.
  double training_share = 0.25;
  std::function<void(absl::Duration)> sleep = absl::SleepFor;
  // For a batch. Shorter hands it to the CPU sooner, and mistakes a card that others share for
  // dead.
  absl::Duration timeout = absl::Seconds(1);
  // The same while a model is checked, when CANN may still have kernels to load.
  absl::Duration load_timeout = absl::Minutes(1);
  // For a call into CANN that has no time-out of its own, and never returns.
  absl::Duration patience = absl::Seconds(10);
  BackOff back_off;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_OPTIONS_H_
