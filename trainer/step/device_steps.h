#ifndef SPARSECORE_TRAINER_STEP_DEVICE_STEPS_H_
#define SPARSECORE_TRAINER_STEP_DEVICE_STEPS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/backend/device_trainer.h"
#include "trainer/step/network.h"
#include "trainer/step/optimiser.h"

namespace sparsecore {

// What the loss is multiplied by, so that small gradients survive in fp16. It is halved when one
// overflows, and doubled after a while without that.
class LossScale {
 public:
  static constexpr float kFirst = 128;
  static constexpr float kMost = 65'536;
  static constexpr int kStepsToGrow = 100;

  float value() const { return value_; }
  void NoteStep();
  // Returns false if it is already 1, so that scaling is not to blame.
  bool NoteOverflow();

 private:
  float value_ = kFirst;
  int good_steps_ = 0;
};

// Steps whose arithmetic is on a card. They run ahead of the optimiser and of the live weights,
// which stay as they are until Fetch(). So a failure loses only the steps since then.
class DeviceSteps {
 public:
  explicit DeviceSteps(std::unique_ptr<DeviceTrainer> device) : device_(std::move(device)) {}

  // Returns the mean loss before the step. An overflow costs a second try, and never the step.
  absl::StatusOr<double> Run(std::span<const Tile* const> tiles, std::span<const Target> targets,
                             const LearningRates& rates, const Optimiser& optimiser,
                             const Weights& live);

  // Afterwards both may be changed, since the next Run() loads them afresh.
  absl::Status Fetch(Optimiser& optimiser, Weights& live);

  // Takes a few steps of a small made-up network here and on the CPU. Returns the largest
  // difference between their moments or their updates, as a share, and fails past kCheckTolerance.
  absl::StatusOr<double> Check();
  static constexpr double kCheckTolerance = 0.05;

 private:
  std::unique_ptr<DeviceTrainer> device_;
  LossScale scale_;
  int64_t ahead_ = 0;
};

// The size of `given` - `expected` over that of `expected` - `origin`, in the array where that is
// largest: the embedding, a matrix with its bias, or the readout. All have one pattern.
double RelativeError(const Weights& given, const Weights& expected, const Weights& origin);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_STEP_DEVICE_STEPS_H_
