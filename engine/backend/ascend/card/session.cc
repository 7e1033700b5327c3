#include "engine/backend/ascend/card/session.h"

#include <span>
#include <utility>

#include "absl/strings/str_format.h"
#include "engine/backend/ascend/card/operator_checks.h"
#include "engine/base/status.h"

namespace sparsecore::ascend {
namespace {

// For a failure that leaves work in flight, whatever its cause.
absl::Status AsCardFailure(const absl::Status& status) {
  return absl::IsUnavailable(status) ? status : absl::UnavailableError(status.message());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Open(const cann::Library& cann, int id,
                                                       const Options& options,
                                                       absl::StatusOr<GatherKernel*>& kernel) {
  SC_ASSIGN_OR_RETURN(auto device, OpenDevice::Open(cann, id));
  std::unique_ptr<Session> session(new Session(std::move(device), options));
  const absl::Status started = session->Start(kernel);
  if (started.ok()) return session;
  session->Stop(started);
  return started;
}

absl::Status Session::Start(absl::StatusOr<GatherKernel*>& kernel) {
  SC_ASSIGN_OR_RETURN(loader_,
                      DeviceStream::Open(*device_, options_.load_timeout, options_.most_events));
  for (const OperatorCheck& check : CheckOperators(*loader_, check_scratch_, kernel)) {
    if (check.name == kFusedNormCheck) route_.fused_norm = check.status.ok();
    if (check.status.ok()) continue;
    if (check.name == kKernelCheck && !absl::IsResourceExhausted(check.status)) {
      kernel = absl::FailedPreconditionError(check.status.message());
    }
    const bool card_is_sound =
        !absl::IsUnavailable(check.status) && !absl::IsResourceExhausted(check.status);
    if (!check.optional() || !card_is_sound) return check.status;
  }
  route_.kernel = kernel.value_or(nullptr);

  for (int worker = 0; worker < options_.workers; ++worker) {
    SC_ASSIGN_OR_RETURN(auto stream,
                        DeviceStream::Open(*device_, options_.timeout, options_.most_events));
    streams_.push_back(std::move(stream));
  }
  SC_RETURN_IF_ERROR(loader_->Enter());
  for (size_t worker = 0; worker < streams_.size(); ++worker) {
    workers_.emplace_back([this, worker] { queue_->Close(Work(worker)); });
  }
  return absl::OkStatus();
}

// No memory is freed until every stream is gone: after a time-out the card may still be using it.
void Session::Stop(const absl::Status& failure) {
  queue_->Close(absl::UnavailableError("the card is being reset"));
  for (std::thread& worker : std::exchange(workers_, {})) worker.join();
  for (const std::unique_ptr<DeviceStream>& stream : streams_) stream->Abort();
  if (loader_ != nullptr) loader_->Abort();
  for (Resident& resident : residents_) FreeGraphs(resident);
  // Not every CANN can. The reset and the checks that follow decide whether the card is used again.
  if (cann::IsMemoryFault(failure)) device_->RepairMemory().IgnoreError();
}

absl::StatusOr<Resident*> Session::Install(std::shared_ptr<const CardModel> model) {
  Resident& resident = residents_.emplace_back(Resident{std::move(model)});
  const absl::Status status = Fill(resident);
  if (status.ok()) return &resident;
  if (absl::IsUnavailable(status)) return status;
  if (const absl::Status drained = loader_->Drain(); !drained.ok()) {
    return AsCardFailure(drained);
  }
  Evict(&resident);
  return status;
}

void Session::Evict(Resident* resident) {
  FreeGraphs(*resident);
  residents_.remove_if([&](const Resident& other) { return &other == resident; });
}

void Session::FreeGraphs(Resident& resident) {
  for (size_t worker = 0; worker < resident.memory.size(); ++worker) {
    if (!resident.memory[worker].graphs) continue;
    streams_[worker]->Enter().IgnoreError();
    resident.memory[worker].graphs.reset();
    loader_->Enter().IgnoreError();
  }
}

DeviceTraining& Session::StartTraining(uint64_t number) {
  return trainings_.try_emplace(number, *loader_).first->second;
}

DeviceTraining* Session::FindTraining(uint64_t number) {
  const auto found = trainings_.find(number);
  return found == trainings_.end() ? nullptr : &found->second;
}

absl::Status Session::EndTraining(uint64_t number) {
  if (const absl::Status drained = loader_->Drain(); !drained.ok()) return AsCardFailure(drained);
  trainings_.erase(number);
  return absl::OkStatus();
}

absl::Status Session::Fill(Resident& resident) {
  const cann::Library& cann = device_->cann();
  const auto image = std::as_bytes(std::span(resident.model->dense.image));
  SC_ASSIGN_OR_RETURN(resident.weights, Buffer::OnDevice(cann, image.size()));
  SC_RETURN_IF_ERROR(loader_->Write(resident.weights.data(), image));

  // These runs size the scratch, and have CANN load its kernels.
  resident.memory.emplace_back();
  SC_RETURN_IF_ERROR(CheckEachShape(resident, std::nullopt));
  while (resident.memory.size() < streams_.size()) {
    SC_ASSIGN_OR_RETURN(Scratch another, resident.memory.front().scratch.Duplicate(cann));
    resident.memory.push_back({std::move(another)});
  }
  resident.bytes = image.size() + streams_.size() * resident.memory.front().scratch.bytes();

  for (size_t worker = 0; worker < streams_.size(); ++worker) {
    if (options_.capture_graphs) resident.memory[worker].graphs.emplace();
    SC_RETURN_IF_ERROR(CheckEachShape(resident, worker));
  }
  return absl::OkStatus();
}

// Largest first, so that the scratch grows once.
absl::Status Session::CheckEachShape(Resident& resident, std::optional<size_t> worker) {
  const CardModel& model = *resident.model;
  for (auto probe = model.probes.rbegin(); probe != model.probes.rend(); ++probe) {
    for (size_t index = kEventCounts.size(); index-- > 0;) {
      const BatchShape shape = {kEventCounts[index],
                                static_cast<int64_t>(probe->events.front().tokens())};
      if (shape.events > model.limit.events) continue;
      std::vector<Tile> tiles = probe->Batch(shape.events);
      std::vector<float> logits(tiles.size());
      if (!worker) {
        SC_RETURN_IF_ERROR(RunHere(resident, tiles, shape, logits));
      } else if (const absl::Status ran =
                     queue_->Run({&resident, model.limit, std::move(tiles), worker}, logits,
                                 options_.load_timeout);
                 !ran.ok()) {
        return AsCardFailure(ran);
      }
      const std::optional<size_t> wrong = probe->FirstWrong(logits);
      if (!wrong) continue;
      return absl::FailedPreconditionError(absl::StrFormat(
          "the model gives a logit of %g where the CPU gives %g, for event %d in a batch of %d by "
          "%d "
          "tokens; `sparsecore selftest` checks the card, and --backend cpu does without it",
          logits[*wrong], probe->logits[*wrong % probe->logits.size()], *wrong + 1, shape.events,
          shape.tokens));
    }
  }
  return absl::OkStatus();
}

absl::Status Session::RunHere(Resident& resident, const std::vector<Tile>& tiles,
                              const BatchShape& shape, std::vector<float>& logits) {
  const DenseModel& dense = resident.model->dense;
  SC_RETURN_IF_ERROR(loader_->Stage(route_, dense, AddressesOf(tiles), shape));
  SC_RETURN_IF_ERROR(loader_->Launch(route_, dense, resident.weights, resident.memory.front()));
  return loader_->Collect(dense, logits);
}

// Returns OK only once the queue is closed.
absl::Status Session::Work(size_t worker) {
  DeviceStream& stream = *streams_[worker];
  WorkQueue::Batch running;
  std::vector<float> logits;
  while (true) {
    WorkQueue::Batch next = queue_->Take(worker, /*wait=*/running.empty());
    if (next.empty() && running.empty()) return absl::OkStatus();
    if (running.empty()) SC_RETURN_IF_ERROR(stream.Enter());
    if (!next.empty()) {
      SC_RETURN_IF_ERROR(stream.Stage(route_, next.model->model->dense, next.tiles, next.shape));
    }
    if (!running.empty()) {
      SC_RETURN_IF_ERROR(stream.Collect(running.model->model->dense, logits));
      queue_->Complete(running, logits);
    }
    if (!next.empty()) {
      Resident& on_card = *next.model;
      SC_RETURN_IF_ERROR(
          stream.Launch(route_, on_card.model->dense, on_card.weights, on_card.memory[worker]));
    }
    running = std::move(next);
  }
}

}  // namespace sparsecore::ascend
