#ifndef SPARSECORE_LOADTEST_LOAD_CHURN_H_
#define SPARSECORE_LOADTEST_LOAD_CHURN_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/synchronization/notification.h"
#include "grpcpp/channel.h"
#include "proto/admin.grpc.pb.h"

namespace sparsecore {

struct ChurnOptions {
  bool train = false;
  std::optional<double> swap_seconds;
};

struct ChurnCounts {
  int64_t swaps = 0;
  int64_t training_steps = 0;
};

// Keeps a server training and swapping in the background. The trainings are dry runs and the swaps
// are of whichever version is live, so it changes no result, however it ends.
class Churn {
 public:
  Churn(const std::shared_ptr<grpc::Channel>& channel, const ChurnOptions& options);
  ~Churn() { Stop().IgnoreError(); }

  // Fails if the server would not do as it was asked.
  absl::Status Stop();

  const ChurnCounts& counts() const { return counts_; }  // After Stop().

  bool failed() const { return failed_; }

 private:
  absl::Status KeepSwapping();
  absl::Status KeepTraining();
  absl::Status TrainOnce();

  v1::Admin::Stub admin_;
  const ChurnOptions options_;
  absl::Notification stopping_;
  std::atomic<bool> failed_ = false;
  ChurnCounts counts_;  // Each thread has one count and one status until it is joined.
  absl::Status swapping_;
  absl::Status training_;
  std::thread swapper_;
  std::thread trainer_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_LOAD_CHURN_H_
