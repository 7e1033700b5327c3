#include "engine/backend/ascend/card/device_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/base/status.h"

namespace sparsecore::ascend {

absl::StatusOr<std::unique_ptr<DeviceStream>> DeviceStream::Open(const OpenDevice& device,
                                                                 absl::Duration timeout,
                                                                 int64_t most_events) {
  constexpr size_t kWidest = 4096;  // As Shape::Validate() allows.
  const size_t input_bytes = BatchShape{most_events, kTokenCounts.back()}.most_bytes();
  const cann::Library& cann = device.cann();
  cann::Context context = nullptr;
  SC_RETURN_IF_ERROR(
      cann.Check(cann.aclrtCreateContext(&context, device.id()), "aclrtCreateContext"));
  std::unique_ptr<DeviceStream> stream(new DeviceStream(cann, context));
  SC_ASSIGN_OR_RETURN(stream->compute_, Stream::Create(cann, timeout));
  SC_ASSIGN_OR_RETURN(stream->copy_, Stream::Create(cann, timeout));
  for (Slot* slot : {&stream->staged_, &stream->launched_}) {
    SC_ASSIGN_OR_RETURN(slot->host, Buffer::Pinned(cann, input_bytes));
    SC_ASSIGN_OR_RETURN(slot->device, Buffer::OnDevice(cann, input_bytes));
  }
  SC_ASSIGN_OR_RETURN(stream->results_, Buffer::Pinned(cann, most_events * kWidest * sizeof(Half)));
  return stream;
}

absl::Status DeviceStream::Enter() const {
  return cann_.Check(cann_.aclrtSetCurrentContext(context_.get()), "aclrtSetCurrentContext");
}

absl::Status DeviceStream::Stage(const Route& route, const DenseModel& model, Tiles tiles,
                                 const BatchShape& shape) {
  staged_.shape = shape;
  staged_.events = BatchSize::Of(tiles).events;
  std::byte* const host = staged_.host.data();
  const size_t bytes = route.kernel != nullptr ? PackTriplets(tiles, shape, host)
                                               : PackBags(tiles, model.slots, shape, host);
  return copy_->Copy(staged_.device.data(), host, bytes, cann::CopyKind::kToDevice);
}

absl::Status DeviceStream::Launch(const Route& route, const DenseModel& model,
                                  const Buffer& weights, PassMemory& memory) {
  SC_RETURN_IF_ERROR(copy_->Synchronise());
  std::swap(staged_, launched_);
  const BatchShape& shape = launched_.shape;
  const auto enqueue = [&](std::byte* inputs) {
    Operators operators(*compute_, memory.scratch);
    const Tensor results = EnqueuePass(operators, route, model, weights.data(), shape, inputs);
    SC_RETURN_IF_ERROR(operators.status());
    return compute_->Copy(results_.data(), results.data, results.bytes(), cann::CopyKind::kToHost);
  };
  if (!memory.graphs) return enqueue(launched_.device.data());

  // Both at once, so that the warm-up leaves none to be captured later.
  for (std::byte* const inputs : {launched_.device.data(), staged_.device.data()}) {
    if (memory.graphs->contains({shape, inputs})) continue;
    SC_ASSIGN_OR_RETURN(Graph graph, Graph::Capture(*compute_, [&] { return enqueue(inputs); }));
    memory.graphs->emplace(std::pair(shape, inputs), std::move(graph));
  }
  return memory.graphs->at({shape, launched_.device.data()}).Launch(*compute_);
}

absl::Status DeviceStream::Collect(const DenseModel& model, std::vector<float>& logits) {
  SC_RETURN_IF_ERROR(compute_->Synchronise());
  const auto* const results = reinterpret_cast<const Half*>(results_.data());
  logits.clear();
  for (int64_t event = 0; event < launched_.events; ++event) {
    logits.push_back(model.Logit(results + event * model.hidden.outputs));
  }
  return absl::OkStatus();
}

absl::Status DeviceStream::Write(std::byte* to, std::span<const std::byte> from) {
  const Buffer& pinned = staged_.host;
  for (size_t done = 0; done < from.size(); done += pinned.size()) {
    const size_t bytes = std::min(pinned.size(), from.size() - done);
    std::memcpy(pinned.data(), from.data() + done, bytes);
    SC_RETURN_IF_ERROR(copy_->Copy(to + done, pinned.data(), bytes, cann::CopyKind::kToDevice));
    SC_RETURN_IF_ERROR(copy_->Synchronise());
  }
  return absl::OkStatus();
}

absl::Status DeviceStream::Read(const std::byte* from, std::span<std::byte> to) {
  const Buffer& pinned = staged_.host;
  for (size_t done = 0; done < to.size(); done += pinned.size()) {
    const size_t bytes = std::min(pinned.size(), to.size() - done);
    SC_RETURN_IF_ERROR(compute_->Copy(pinned.data(), from + done, bytes, cann::CopyKind::kToHost));
    SC_RETURN_IF_ERROR(compute_->Synchronise());
    std::memcpy(to.data() + done, pinned.data(), bytes);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<float>> DeviceStream::Download(const Operators& operators,
                                                          const Tensor& tensor) {
  SC_RETURN_IF_ERROR(operators.status());
  std::vector<float> values(tensor.elements());
  if (tensor.type == cann::DataType::kFloat) {
    SC_RETURN_IF_ERROR(Read(tensor.data, std::as_writable_bytes(std::span(values))));
    return values;
  }
  std::vector<Half> halves(values.size());
  SC_RETURN_IF_ERROR(Read(tensor.data, std::as_writable_bytes(std::span(halves))));
  std::ranges::transform(halves, values.begin(), ToFloat);
  return values;
}

absl::Status DeviceStream::Drain() const {
  SC_RETURN_IF_ERROR(copy_->Synchronise());
  return compute_->Synchronise();
}

void DeviceStream::Abort() {
  Enter().IgnoreError();
  for (std::optional<Stream>* stream : {&compute_, &copy_}) {
    if (*stream) (*stream)->Abort();
    stream->reset();
  }
}

}  // namespace sparsecore::ascend
