// The part of libascendcl.so that captures graphs.

#include <utility>

#include "tests/cann_double/machine.h"

namespace cann_double {
namespace {

Machine::Graph& GraphAt(const void* handle) {
  const auto graph = Machine::Get().graphs.find(HandleOf(handle));
  Require(graph != Machine::Get().graphs.end(), kBadParameter, "no such graph");
  Require(graph->second.context == Machine::CurrentContext(), kForeignStream,
          "a graph of another context");
  return graph->second;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
extern "C" {

int aclmdlRICaptureBegin(void* stream, int mode) {
  return Machine::Get().Call("aclmdlRICaptureBegin", [&] {
    Require(mode == 1, kBadParameter, "a mode that binds other threads, or binds none");
    Machine::Stream& queue = Machine::Get().StreamAt(stream);
    Require(!queue.captured, kBadParameter, "a capture within a capture");
    queue.captured.emplace();
  });
}

int aclmdlRICaptureEnd(void* stream, void** graph) {
  Machine& machine = Machine::Get();
  return machine.Call("aclmdlRICaptureEnd", [&] {
    auto tasks = std::exchange(machine.StreamAt(stream).captured, std::nullopt);
    Require(tasks.has_value(), kBadParameter, "no capture has begun");
    *graph = PointerTo(machine.NewHandle());
    machine.graphs[HandleOf(*graph)] = {Machine::CurrentContext(), *std::move(tasks)};
    ++machine.totals.captures;
  });
}

int aclmdlRIExecuteAsync(void* graph, void* stream) {
  Machine& machine = Machine::Get();
  return machine.Call("aclmdlRIExecuteAsync", [&] {
    for (const Task& task : GraphAt(graph).tasks) {
      // Its memory may have been freed since. Only a copy's target is on the host.
      for (const Range& read : task.reads) machine.OnDevice(read);
      for (const Range& written : task.writes) {
        task.is_operator ? machine.OnDevice(written) : machine.Pinned(written);
      }
      machine.Enqueue(stream, task);
    }
    ++machine.totals.launches;
  });
}

int aclmdlRIDestroy(void* graph) {
  return Machine::Get().Call("aclmdlRIDestroy", [&] {
    GraphAt(graph);
    Machine::Get().graphs.erase(HandleOf(graph));
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace cann_double
