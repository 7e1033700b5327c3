#include "server/ingest/grpc_listener.h"

#include <utility>

#include "server/rpc/calls.h"
#include "server/scoring/wire_request.h"

namespace sparsecore {

GrpcListener::GrpcListener(std::unique_ptr<ConnectionGate> gate, const AccessControl& access,
                           WorkerPool& workers, int threads)
    : workers_(workers),
      guard_(access),
      port_(std::move(gate), access.tls(), kMaxRequestBytes),
      threads_(threads) {}

absl::Status GrpcListener::Start() {
  completions_ = port_.builder().AddCompletionQueue();
  port_.builder().RegisterService(this);
  SC_RETURN_IF_ERROR(port_.Start());
  calls_
      .emplace(static_cast<AsyncScoringService&>(*this), *completions_, workers_.context(), guard_)
      .Accept();
  for (std::thread& thread : threads_) thread = std::thread([this] { Poll(); });
  return absl::OkStatus();
}

void GrpcListener::SetReady(bool ready) {
  for (const char* service : {"", v1::Scoring::service_full_name()}) {
    port_.SetServing(service, ready);
  }
}

void GrpcListener::Drain(absl::Time /*deadline*/) {
  if (port_.started()) port_.Drain();
}

void GrpcListener::Stop(absl::Time deadline) {
  if (!port_.started()) return;
  calls_->EndStreams();  // The port would wait for idle ones.
  port_.Stop(deadline);
  calls_->AwaitLastCall();
  completions_->Shutdown();
  for (std::thread& thread : threads_) thread.join();
}

void GrpcListener::Poll() {
  // Taking in a call costs far less than scoring it, so under overload the excess reaches the queue
  // and is refused there. The limit keeps a flood from stopping the scoring altogether.
  constexpr int kMaxCompletionsPerBatch = 1024;
  const gpr_timespec at_once = gpr_inf_past(GPR_CLOCK_MONOTONIC);
  void* tag = nullptr;
  bool ok = false;
  while (completions_->Next(&tag, &ok)) {
    Resume(tag, ok);
    workers_.Work([&] {
      for (int taken = 0; taken < kMaxCompletionsPerBatch; ++taken) {
        if (completions_->AsyncNext(&tag, &ok, at_once) != grpc::CompletionQueue::GOT_EVENT) break;
        Resume(tag, ok);
      }
    });
  }
}

grpc::Status GrpcListener::GetInputSettings(grpc::ServerContext* context,
                                            const v1::GetInputSettingsRequest* /*request*/,
                                            v1::InputSettings* response) {
  return guard_.Run(*context, __func__, Rights::kScore, [&] {
    *response = workers_.context().model.Pin()->info.input();
    return absl::OkStatus();
  });
}

}  // namespace sparsecore
