#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_SESSION_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_SESSION_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/backend/ascend/card/device_stream.h"
#include "engine/backend/ascend/card/device_training.h"
#include "engine/backend/ascend/card/options.h"
#include "engine/backend/ascend/card/work_queue.h"
#include "engine/backend/ascend/model/probe.h"

namespace sparsecore::ascend {

// All that a card needs of a model. It stays on the host, to be uploaded again after a reset.
struct CardModel {
  DenseModel dense;
  BatchShape limit;
  std::vector<Probe> probes;  // For each of kTokenCounts.
};

// A model on a card, with all the memory that its batches will need.
struct Resident {
  std::shared_ptr<const CardModel> model;
  Buffer weights;
  std::vector<PassMemory> memory;  // For each worker.
  size_t bytes = 0;
};

// A card, from being opened to being reset: its workers, each a thread with a DeviceStream, and the
// models and trainings on it. A worker that meets any error closes the queue, and nothing is reused
// after that. One thread makes every call, the destructor included, and has a stream of its own.
class Session {
 public:
  // Fails unless every operator that scoring needs agrees with the CPU. If `kernel` does not, or
  // makes the card fail, it is replaced with the reason.
  static absl::StatusOr<std::unique_ptr<Session>> Open(const cann::Library& cann, int id,
                                                       const Options& options,
                                                       absl::StatusOr<GatherKernel*>& kernel);
  ~Session() { Stop(absl::OkStatus()); }

  // Drops all work, and mends what `failure` calls for. Only the destructor may follow.
  void Stop(const absl::Status& failure);

  const std::shared_ptr<WorkQueue>& queue() const { return queue_; }

  // Uploads a model while the workers go on, and checks it against the CPU in every padded shape.
  // Then each worker runs each shape, since CANN caches its plans by thread. Unavailable means that
  // the card has failed. Any other failure leaves the session as it was.
  absl::StatusOr<Resident*> Install(std::shared_ptr<const CardModel> model);
  // It must have no batch under way.
  void Evict(Resident* resident);

  // Trainings are known by numbers that their callers choose. They use this thread's stream.
  DeviceTraining& StartTraining(uint64_t number);
  DeviceTraining* FindTraining(uint64_t number);
  absl::Status EndTraining(uint64_t number);

 private:
  Session(std::unique_ptr<OpenDevice> device, const Options& options)
      : options_(options), device_(std::move(device)) {}

  absl::Status Start(absl::StatusOr<GatherKernel*>& kernel);
  absl::Status Fill(Resident& resident);
  // With no `worker`, on this thread.
  absl::Status CheckEachShape(Resident& resident, std::optional<size_t> worker);
  absl::Status RunHere(Resident& resident, const std::vector<Tile>& tiles, const BatchShape& shape,
                       std::vector<float>& logits);
  void FreeGraphs(Resident& resident);
  absl::Status Work(size_t worker);

  const Options& options_;
  Route route_;
  // Each of these needs those above it.
  const std::unique_ptr<OpenDevice> device_;
  std::unique_ptr<DeviceStream> loader_;
  std::vector<std::unique_ptr<DeviceStream>> streams_;
  Scratch check_scratch_;
  std::list<Resident> residents_;
  std::map<uint64_t, DeviceTraining> trainings_;
  const std::shared_ptr<WorkQueue> queue_ = std::make_shared<WorkQueue>();
  std::vector<std::thread> workers_;
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_SESSION_H_
