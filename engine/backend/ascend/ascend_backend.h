#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_ASCEND_BACKEND_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_ASCEND_BACKEND_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/backend/ascend/card/operator_checks.h"
#include "engine/backend/ascend/card/options.h"
#include "engine/backend/backend.h"

// The back end for Ascend 910B cards. The way of a batch:
//
//   card/card            the least busy one puts its tiles in its
//   card/work_queue      from which a worker of the
//   card/session         takes all that waits, and has its
//   card/device_stream   pack it as a model/padded_batch, copy it over and enqueue the
//   model/device_pass    of the model/dense_model, as kernel/gather and cann/operators.
//
// Whatever a card can't score, the CPU does. For training, start at card/card_trainer.
namespace sparsecore::ascend {

// Uses every card that CANN shows. Fails, naming what is missing, unless at least one works.
absl::StatusOr<std::unique_ptr<Backend>> CreateBackend(const Options& options = {});

struct Inspection {
  std::string cann;  // As Library::Describe().
  // For each card. One that can't be opened has a single failed check.
  std::vector<std::vector<OperatorCheck>> cards;
};

// Every operator's result, where CreateBackend() would stop at the first that fails.
absl::StatusOr<Inspection> Inspect();

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_ASCEND_BACKEND_H_
