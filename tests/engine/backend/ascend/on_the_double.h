#ifndef SPARSECORE_TESTS_ENGINE_BACKEND_ASCEND_ON_THE_DOUBLE_H_
#define SPARSECORE_TESTS_ENGINE_BACKEND_ASCEND_ON_THE_DOUBLE_H_

#include <chrono>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "engine/backend/ascend/ascend_backend.h"
#include "engine/backend/ascend/model/probe.h"
#include "engine/backend/backend.h"
#include "engine/backend/cpu/cpu_backend.h"
#include "engine/base/mutex.h"
#include "tests/cann_double/control.h"
#include "tests/support/random_network.h"
#include "tests/support/status_matchers.h"

namespace sparsecore::ascend {

using cann_double::Inject;

inline constexpr char kSynchronise[] = "aclrtSynchronizeStreamWithTimeout";

// Of every length, or at most `most_tokens`.
inline TripletTensor RandomBatch(size_t events, size_t channels, Random& random,
                                 size_t most_tokens = kMaxTokens) {
  TripletTensor batch;
  batch.Reset(channels);
  for (size_t event = 0; event < events; ++event) {
    const size_t tokens = 1 + random.Below(most_tokens);
    batch.AddEvent(tokens);
    for (size_t left = 8 * tokens; left > 0; --left) {
      batch.Add(random.Below(tokens), random.Below(channels), random.Uniform(0.1, 1));
    }
  }
  return batch;
}

inline std::vector<float> RunModel(const LoadedModel& model, const TripletTensor& batch) {
  std::vector<float> logits(batch.events());
  EXPECT_OK(model.Run(batch, logits));
  return logits;
}

MATCHER(AgreesInFp16, "") { return LogitsAgree(std::get<1>(arg), std::get<0>(arg)); }

// The back end on the CANN double, which aborts the test if it is misused.
class OnTheDouble : public testing::Test {
 protected:
  ~OnTheDouble() override {
    cann_double::ClearFaults();
    loaded_.reset();
    backend_.reset();
    cann_double::SetCards(1);
    cann_double::SetSaturating(false);
    cann_double::SetMemoryLimit(std::numeric_limits<size_t>::max());
    EXPECT_EQ(cann_double::TakeCensus(), cann_double::Census());
  }

  void Start() {
    backend_ = CreateBackend(options_).value();
    devices().Watch([this](const DeviceState& state) {
      const MutexLock lock(mutex_);
      news_.push_back(state);
      told_.NotifyAll();
    });
  }

  void StartWith(Weights weights, size_t most_tokens = kMaxTokens) {
    Start();
    model_ = ModelOf(std::move(weights), most_tokens);
    loaded_ = backend_->Load(model_).value();
  }

  static std::shared_ptr<const Model> ModelOf(Weights weights, size_t most_tokens = kMaxTokens) {
    return std::make_shared<const Model>(
        Model{.features = {.max_tokens = most_tokens}, .weights = std::move(weights)});
  }

  Weights TinyWeights() { return RandomWeights(TinyShape(), 0.5, random_); }
  TripletTensor TinyBatch(size_t events) {
    return RandomBatch(events, TinyShape().channels, random_);
  }

  std::vector<float> OnCpu(const TripletTensor& batch) const {
    return RunModel(*cpu_->Load(model_).value(), batch);
  }

  // With no help from the CPU.
  void ExpectTheCardsScore(const TripletTensor& batch) {
    const uint64_t before = devices().fallbacks().total();
    EXPECT_THAT(RunModel(*loaded_, batch), testing::Pointwise(AgreesInFp16(), OnCpu(batch)));
    EXPECT_EQ(devices().fallbacks().total(), before);
  }

  // Waits for what the watcher is told next.
  DeviceState NextNews() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    MutexLock lock(mutex_);
    while (news_.size() == heard_) {
      if (told_.WaitUntil(lock, deadline)) continue;
      ADD_FAILURE() << "the watcher was told nothing for a minute";
      return {};
    }
    return news_[heard_++];
  }

  DeviceState AwaitRecovery() {
    DeviceState state = NextNews();
    const absl::Time deadline = absl::Now() + absl::Minutes(1);
    while (!state.health.ok() && absl::Now() < deadline) state = NextNews();
    EXPECT_OK(state.health);
    return state;
  }

  Devices& devices() const { return *backend_->devices(); }

  // The double takes a second over the largest batches.
  Options options_ = {.most_events = 64,
                      .patience = absl::Hours(1),
                      .back_off = {absl::Milliseconds(1), absl::Milliseconds(20)}};
  Random random_{1};
  const std::unique_ptr<Backend> cpu_ = CreateCpuBackend(Precision::kFloat);
  std::unique_ptr<Backend> backend_;
  std::shared_ptr<const Model> model_;
  std::unique_ptr<const LoadedModel> loaded_;

 private:
  Mutex mutex_;
  CondVar told_;
  std::vector<DeviceState> news_ ABSL_GUARDED_BY(mutex_);
  size_t heard_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_TESTS_ENGINE_BACKEND_ASCEND_ON_THE_DOUBLE_H_
