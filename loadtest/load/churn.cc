#include "loadtest/load/churn.h"

#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "server/rpc/rpc_status.h"
#include "server/training/job_state.h"

namespace sparsecore {
namespace {

template <typename Request, typename Response>
absl::StatusOr<Response> Ask(v1::Admin::Stub& admin,
                             grpc::Status (v1::Admin::Stub::*method)(grpc::ClientContext*,
                                                                     const Request&, Response*),
                             const Request& request = {}) {
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + absl::Minutes(5)));
  Response response;
  SC_RETURN_IF_ERROR(FromGrpc((admin.*method)(&context, request, &response)));
  return response;
}

}  // namespace

Churn::Churn(const std::shared_ptr<grpc::Channel>& channel, const ChurnOptions& options)
    : admin_(channel), options_(options) {
  const auto start = [this](absl::Status (Churn::*work)(), absl::Status& status) {
    return std::thread([this, work, &status] {
      status = (this->*work)();
      if (!status.ok()) failed_ = true;
    });
  };
  if (options.swap_seconds) swapper_ = start(&Churn::KeepSwapping, swapping_);
  if (options.train) trainer_ = start(&Churn::KeepTraining, training_);
}

absl::StatusOr<ChurnCounts> Churn::Stop() {
  if (!stopping_.HasBeenNotified()) stopping_.Notify();
  for (std::thread* thread : {&swapper_, &trainer_}) {
    if (thread->joinable()) thread->join();
  }
  if (!swapping_.ok()) return WithContext(swapping_, "can't swap the model");
  if (!training_.ok()) return WithContext(training_, "can't keep the trainer busy");
  return counts_;
}

absl::Status Churn::Activate(uint32_t version) {
  v1::ActivateModelRequest request;
  request.set_version(version);
  return Ask(admin_, &v1::Admin::Stub::ActivateModel, request).status();
}

absl::Status Churn::KeepSwapping() {
  SC_ASSIGN_OR_RETURN(const auto live, Ask(admin_, &v1::Admin::Stub::GetModel));
  const uint32_t home = live.model().version();
  const uint32_t away = options_.other_version == 0 ? home : options_.other_version;
  const absl::Duration interval = absl::Seconds(*options_.swap_seconds);
  for (absl::Time due = absl::Now() + interval / 2; !stopping_.WaitForNotificationWithDeadline(due);
       due += interval) {
    SC_RETURN_IF_ERROR(Activate(counts_.swaps % 2 == 0 ? away : home));
    ++counts_.swaps;
  }
  return counts_.swaps % 2 == 1 && away != home ? Activate(home) : absl::OkStatus();
}

absl::Status Churn::KeepTraining() {
  while (!stopping_.HasBeenNotified()) SC_RETURN_IF_ERROR(TrainForAWhile());
  return absl::OkStatus();
}

absl::Status Churn::TrainForAWhile() {
  constexpr double kFarEnough = 0.8;  // Of its steps.
  v1::JobOptions full;
  full.set_full(true);
  SC_ASSIGN_OR_RETURN(v1::Job job, Ask(admin_, &v1::Admin::Stub::StartJob, full));
  const uint32_t id = job.id();
  int64_t steps = 0;
  while (!HasEnded(job) &&
         static_cast<double>(steps) <= kFarEnough * static_cast<double>(job.steps()) &&
         !stopping_.WaitForNotificationWithTimeout(absl::Milliseconds(250))) {
    SC_ASSIGN_OR_RETURN(const auto list, Ask(admin_, &v1::Admin::Stub::ListJobs));
    for (const v1::Job& listed : list.jobs()) {
      if (listed.id() == id) job = listed;
    }
    steps = std::max(steps, job.step());
  }
  counts_.training_steps += steps;
  if (HasEnded(job)) {
    return absl::AbortedError(absl::StrCat("job ", id, " ended by itself: ", job.message()));
  }
  v1::CancelJobRequest cancel;
  cancel.set_id(id);
  return Ask(admin_, &v1::Admin::Stub::CancelJob, cancel).status();
}

}  // namespace sparsecore
