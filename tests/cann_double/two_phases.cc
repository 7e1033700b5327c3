#include "tests/cann_double/two_phases.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

namespace cann_double {

Tensor Arguments::In(const void* handle, size_t rank, int type) {
  Tensor tensor = Machine::Get().DescriptorAt<Tensor>(handle);
  Require(rank == 0 || tensor.dims.size() == rank, kBadArgument, "a wrong rank");
  Require(type == kHalfOrFloat ? tensor.type != kInt32 : tensor.type == type, kBadArgument,
          "a wrong type");
  Require(tensor.range.start % 32 == 0, kBadArgument, "a misaligned tensor");
  Machine::Get().OnDevice(tensor.range);
  executor.arguments.push_back(HandleOf(handle));
  shapes.insert(shapes.end(), tensor.dims.begin(), tensor.dims.end());
  executor.task.reads.push_back(tensor.range);
  return tensor;
}

Tensor Arguments::Out(const void* handle, const Dims& dims, int type) {
  Tensor tensor = InOut(handle, type);
  Require(tensor.dims.size() == dims.size(), kBadArgument, "a wrong rank");
  Require(tensor.dims == dims, kBadArgument, "shapes that do not match");
  return tensor;
}

Tensor Arguments::InOut(const void* handle, int type) {
  Tensor tensor = In(handle, 0, type);
  executor.task.reads.pop_back();
  Require(IsContiguous(tensor), kBadArgument, "a result that is not contiguous");
  executor.task.writes.push_back(tensor.range);
  return tensor;
}

float Arguments::Scalar(const void* handle) {
  executor.arguments.push_back(HandleOf(handle));
  return Machine::Get().DescriptorAt<float>(handle);
}

Dims Arguments::Integers(const void* handle) {
  executor.arguments.push_back(HandleOf(handle));
  return Machine::Get().DescriptorAt<Dims>(handle);
}

std::vector<bool> Arguments::Flags(const void* handle) {
  executor.arguments.push_back(HandleOf(handle));
  return Machine::Get().DescriptorAt<std::vector<bool>>(handle);
}

void Spoil(std::span<float> values, int how) {
  if (how == kWrongAnswer) std::ranges::reverse(values);
  if (how == kOverflow) std::ranges::fill(values, std::numeric_limits<float>::infinity());
}

int FirstPhase(const std::string& name, uint64_t* workspace_size, void** executor,
               const std::function<Computation(Arguments&)>& read) {
  Machine& machine = Machine::Get();
  return machine.Call(name + "GetWorkspaceSize", [&](int spoil) {
    machine.CurrentCard();
    Require(workspace_size != nullptr && executor != nullptr, kNullArgument, "a null argument");
    Arguments arguments;
    const Computation computation = read(arguments);
    Executor& made = arguments.executor;
    made.name = name;
    // As on a card, some need none and the others more for a larger result.
    made.workspace = name == "aclnnRelu" ? 0 : 512 + computation.out.range.bytes / 8;
    thread_local std::set<std::pair<std::string, Dims>> planned;
    if (planned.emplace(name, arguments.shapes).second) ++machine.totals.cold_plans;
    made.task.run = [computation, spoil, saturating = machine.saturating] {
      Values values = computation.compute();
      Spoil(values, spoil);
      if (saturating) {
        for (float& value : values) value = std::clamp(value, -65504.0F, 65504.0F);
      }
      if (computation.store) return computation.store(values);
      std::span<const float> rest = values;
      const auto store = [&](const Tensor& out) {
        Store(rest.first(Elements(out.dims)), out);
        rest = rest.subspan(Elements(out.dims));
      };
      store(computation.out);
      std::ranges::for_each(computation.more_outs, store);
    };
    *workspace_size = made.workspace;
    *executor = PointerTo(machine.NewHandle());
    machine.descriptors.emplace(HandleOf(*executor), std::move(made));
  });
}

int SecondPhase(const std::string& name, void* workspace, uint64_t workspace_size, void* executor,
                void* stream) {
  Machine& machine = Machine::Get();
  const int code = machine.Call(name, [&] {
    Executor& spent = machine.DescriptorAt<Executor>(executor);
    Require(spent.name == name, kBadArgument, "another operator's executor");
    for (const Handle argument : spent.arguments) {
      Require(machine.descriptors.contains(argument), kBadArgument,
              "an argument was destroyed between the two calls");
    }
    Require(workspace_size >= spent.workspace, kBadArgument, "a short workspace");
    Task& task = spent.task;
    if (workspace_size > 0) task.writes.push_back({HandleOf(workspace), workspace_size});
    for (const Range& read : task.reads) machine.OnDevice(read);
    for (const Range& written : task.writes) {
      machine.OnDevice(written);
      const auto overlaps = [&](const Range& other) { return written.Overlaps(other); };
      Require(std::ranges::none_of(task.reads, overlaps) &&
                  std::ranges::count_if(task.writes, overlaps) == 1,
              kBadArgument, "a result or workspace that overlaps another operand");
    }
    machine.Launch(stream, std::move(task));
  });
  // However the call ends, the executor is gone.
  const std::lock_guard lock(machine.mutex);
  machine.descriptors.erase(HandleOf(executor));
  return code;
}

}  // namespace cann_double
