#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_DEVICE_STREAM_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_DEVICE_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "engine/backend/ascend/cann/operators.h"
#include "engine/backend/ascend/model/device_pass.h"

namespace sparsecore::ascend {

// What one stream needs of its own to run one model.
struct PassMemory {
  Scratch scratch;
  // If it captures: by shape, and by the address of the inputs. Enter() the stream to free them.
  std::optional<std::map<std::pair<BatchShape, std::byte*>, Graph>> graphs;
};

// One thread's way to a card: a context, a stream to compute on, another to copy on, and pinned
// buffers for two batches. A batch goes through Stage(), Launch() and Collect(), and the next may
// be staged before it is collected, so that its copy overlaps this one's arithmetic. Not
// thread-safe.
class DeviceStream {
 public:
  // Leaves its context current. `timeout` bounds each wait for the card.
  static absl::StatusOr<std::unique_ptr<DeviceStream>> Open(const OpenDevice& device,
                                                            absl::Duration timeout,
                                                            int64_t most_events);
  ~DeviceStream() { Abort(); }

  // Makes its context the calling thread's, as every call below needs.
  absl::Status Enter() const;

  // Packs a batch, and starts its copy to the card.
  absl::Status Stage(const Route& route, const DenseModel& model, Tiles tiles,
                     const BatchShape& shape);
  // Enqueues the staged batch's pass, and the copy of its results.
  absl::Status Launch(const Route& route, const DenseModel& model, const Buffer& weights,
                      PassMemory& memory);
  // Waits for the launched batch. An event that overflowed has a logit that is not finite.
  absl::Status Collect(const DenseModel& model, std::vector<float>& logits);

  // Copies that wait until they are done, for use between batches.
  absl::Status Write(std::byte* to, std::span<const std::byte> from);
  absl::Status Read(const std::byte* from, std::span<std::byte> to);

  // The same, to a new tensor and from any. They do nothing once `operators` has failed.
  template <typename T>
  Tensor Upload(Operators& operators, const std::vector<T>& values, const Dims& dims) {
    Tensor tensor = operators.New(dims, kDataTypeOf<T>);
    if (operators.status().ok()) {
      operators.Note(Write(tensor.data, std::as_bytes(std::span(values))));
    }
    return tensor;
  }
  absl::StatusOr<std::vector<float>> Download(const Operators& operators, const Tensor& tensor);

  // After a failure, the memory that its work used may be freed once either of these is done.
  // Drain() waits for that work. Abort() drops it, and leaves the stream fit only to be destroyed.
  absl::Status Drain() const;
  void Abort();

  const Stream& stream() const { return *compute_; }

 private:
  struct Slot {
    Buffer host;
    Buffer device;
    BatchShape shape;
    int64_t events = 0;  // Before padding.
  };

  DeviceStream(const cann::Library& cann, cann::Context context)
      : cann_(cann), context_(context, cann.aclrtDestroyContext) {}

  const cann::Library& cann_;
  const Owned<void> context_;
  std::optional<Stream> compute_;
  std::optional<Stream> copy_;
  Slot staged_;
  Slot launched_;
  Buffer results_;  // Pinned.
};

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_DEVICE_STREAM_H_
