// libascendcl.so: cards, contexts, streams and memory.

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "tests/cann_double/machine.h"

namespace cann_double {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr size_t kBadMemory[] = {0xbad000, 4096};

Machine& Host() { return Machine::Get(); }

void RequireUnmixedOperators() {
  const auto loaded = [](const char* name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD); };
  Require(loaded("libopapi.so") == nullptr ||
              (loaded("libopapi_nn.so") == nullptr && loaded("libopapi_math.so") == nullptr),
          kBadParameter, "libopapi.so is mixed with its successors");
}

Machine::Card& CardAt(int32_t id) {
  Require(id >= 0 && id < std::ssize(Host().cards), kBadDevice, "no such card");
  return Host().cards[id];
}

void* Allocate(size_t size, int card) {
  Require(size > 0, kBadParameter, "an allocation of no bytes");
  if (card >= 0 && Host().Count().device_bytes + size > Host().memory_limit) {
    throw Failure{kNoMemory, "out of memory", false};
  }
  auto* const bytes = static_cast<std::byte*>(::operator new(size, kAlignment));
  std::fill_n(bytes, size, kPoison);
  const Handle start = card < 0 ? HandleOf(bytes) : Host().NewHandle(size);
  Host().memory[start] = {card, size, bytes};
  ++Host().totals.allocations;
  return PointerTo(start);
}

void Release(void* pointer, bool pinned) {
  const int card = Host().CurrentCard();
  const auto block = Host().memory.find(HandleOf(pointer));
  Require(block != Host().memory.end() && block->second.card == (pinned ? -1 : card), kBadParameter,
          "freeing what is not allocated, or not of that kind");
  const auto touches = [&](const Range& range) {
    return range.Overlaps({block->first, block->second.size});
  };
  for (const auto& [handle, stream] : Host().streams) {
    for (const Task& task : stream.pending) {
      Require(
          std::ranges::none_of(task.reads, touches) && std::ranges::none_of(task.writes, touches),
          kBadParameter, "freeing memory that is in flight");
    }
  }
  ::operator delete(block->second.bytes, kAlignment);
  Host().memory.erase(block);
}

Task CopyToDevice(const Range& to, const Range& from) {
  std::byte* const target = Host().OnDevice(to);
  const std::byte* const source = Host().Pinned(from);
  return {{from}, {to}, [=, promised = std::vector(source, source + from.bytes)] {
            Require(std::memcmp(source, promised.data(), from.bytes) == 0, kBadParameter,
                    "a copy's source changed while it was in flight");
            std::memcpy(target, source, from.bytes);
          }};
}

Task CopyToHost(const Range& to, const Range& from) {
  std::byte* const target = Host().Pinned(to);
  const std::byte* const source = Host().OnDevice(from);
  std::fill_n(target, to.bytes, kPoison);
  return {{from}, {to}, [=] { std::memcpy(target, source, from.bytes); }};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
extern "C" {

int aclInit(const char* /*config*/) {
  return Host().Call("aclInit", [](int /*spoil*/) {
    RequireUnmixedOperators();
    Require(Host().stage != Machine::Stage::kFinalised, kBadParameter, "CANN has been finalised");
    if (std::exchange(Host().stage, Machine::Stage::kInitialised) != Machine::Stage::kFresh) {
      throw Failure{kRepeatedInit, "already initialised", false};
    }
  });
}

int aclFinalize() {
  return Host().Call("aclFinalize", [] {
    RequireUnmixedOperators();
    Require(Host().Count() == Census(), kBadParameter, "a leak: something was not destroyed");
    Require(std::ranges::none_of(Host().cards, &Machine::Card::users), kBadParameter,
            "a leak: a card was not reset");
    Host().stage = Machine::Stage::kFinalised;
  });
}

const char* aclGetRecentErrMsg() {
  thread_local std::string text;
  text = std::exchange(Machine::RecentError(), "");
  return text.empty() ? nullptr : text.c_str();
}

int aclrtGetLastError(int /*level*/) { return std::exchange(Machine::LastCode(), kOk); }

const char* aclrtGetSocName() { return "test double of an Ascend910B4"; }

int aclrtGetDeviceCount(uint32_t* count) {
  return Host().Call("aclrtGetDeviceCount", [&] { *count = Host().cards.size(); });
}

int aclrtSetDevice(int32_t id) {
  return Host().Call("aclrtSetDevice", [&] { ++CardAt(id).users; });
}

int aclrtResetDevice(int32_t id) {
  return Host().Call("aclrtResetDevice", [&] {
    Machine::Card& card = CardAt(id);
    Require(card.users > 0, kBadDevice, "the card is not in use");
    const auto has_context = [&](const auto& entry) { return entry.second == id; };
    const auto has_memory = [&](const auto& entry) { return entry.second.card == id; };
    Require(card.users > 1 || (std::ranges::none_of(Host().contexts, has_context) &&
                               std::ranges::none_of(Host().memory, has_memory)),
            kBadParameter, "a leak: the card still has a context or memory");
    if (--card.users > 0) return;
    card.fault = 0;
    ++Host().totals.resets;
  });
}

int aclrtSetOpExecuteTimeOut(uint32_t seconds) {
  return Host().Call("aclrtSetOpExecuteTimeOut",
                     [&] { Host().kernel_seconds = seconds > 0 ? seconds : UINT32_MAX; });
}

// Each entry is an address, a length and 14 reserved words.
int aclrtGetMemUceInfo(int32_t id, size_t* entries, size_t room, size_t* count) {
  return Host().Call("aclrtGetMemUceInfo", [&] {
    Require(room > 0 && CardAt(id).users > 0, kBadParameter, "no room, or the card is not in use");
    *count = CardAt(id).fault == kMemoryFault ? 1 : 0;
    std::ranges::copy(kBadMemory, entries);
  });
}

int aclrtMemUceRepair(int32_t id, size_t* entries, size_t count) {
  return Host().Call("aclrtMemUceRepair", [&] {
    Require(CardAt(id).fault == kMemoryFault && count == 1 &&
                std::ranges::equal(kBadMemory, std::span(entries, 2)),
            kBadParameter, "memory that was not reported");
    for (const auto& [handle, stream] : Host().streams) {
      Require(stream.pending.empty() || Host().contexts.at(stream.context) != id, kBadParameter,
              "a repair while work is in flight");
    }
    ++Host().totals.repairs;
  });
}

int aclrtCreateContext(void** context, int32_t id) {
  return Host().Call("aclrtCreateContext", [&] {
    Require(CardAt(id).users > 0, kBadDevice, "the card has not been set");
    Machine::CurrentContext() = Host().NewHandle();
    Host().contexts[Machine::CurrentContext()] = id;
    *context = PointerTo(Machine::CurrentContext());
  });
}

int aclrtDestroyContext(void* context) {
  return Host().Call("aclrtDestroyContext", [&] {
    for (const auto& [handle, stream] : Host().streams) {
      Require(stream.context != HandleOf(context), kBadParameter,
              "a leak: the context still has a stream");
    }
    for (const auto& [handle, graph] : Host().graphs) {
      Require(graph.context != HandleOf(context), kBadParameter,
              "a leak: the context still has a graph");
    }
    Require(Host().contexts.erase(HandleOf(context)) == 1, kNoContext, "no such context");
  });
}

int aclrtSetCurrentContext(void* context) {
  return Host().Call("aclrtSetCurrentContext", [&] {
    Require(Host().contexts.contains(HandleOf(context)), kNoContext, "no such context");
    Machine::CurrentContext() = HandleOf(context);
  });
}

int aclrtCreateStream(void** stream) {
  return Host().Call("aclrtCreateStream", [&] {
    Host().WorkingCard();
    *stream = PointerTo(Host().NewHandle());
    Host().streams[HandleOf(*stream)].context = Machine::CurrentContext();
  });
}

int aclrtStreamAbort(void* stream) {
  return Host().Call("aclrtStreamAbort", [&] { Host().StreamAt(stream).pending.clear(); });
}

int aclrtDestroyStreamForce(void* stream) {
  return Host().Call("aclrtDestroyStreamForce", [&] {
    Require(Host().StreamAt(stream).pending.empty() || CardAt(Host().CurrentCard()).fault == 0,
            kBadParameter, "it would wait for work that never ends");
    Host().streams.erase(HandleOf(stream));
  });
}

int aclrtSynchronizeStreamWithTimeout(void* stream, int32_t milliseconds) {
  return Host().Call("aclrtSynchronizeStreamWithTimeout", [&] {
    Machine::Stream& queue = Host().StreamAt(stream);
    Require(!queue.captured, kBadParameter, "a wait during a capture");
    Require(milliseconds > 0, kBadParameter, "a wait without a time-out");
    Host().WorkingCard();
    for (const Task& task : std::exchange(queue.pending, {})) task.run();
  });
}

int aclrtMalloc(void** pointer, size_t size, int policy) {
  return Host().Call("aclrtMalloc", [&] {
    Require(policy == 0, kBadParameter, "an unknown policy");
    *pointer = Allocate(size, Host().WorkingCard());
  });
}

int aclrtMallocHost(void** pointer, size_t size) {
  return Host().Call("aclrtMallocHost", [&] {
    Host().CurrentCard();
    *pointer = Allocate(size, -1);
  });
}

int aclrtFree(void* pointer) {
  return Host().Call("aclrtFree", [&] { Release(pointer, /*pinned=*/false); });
}

int aclrtFreeHost(void* pointer) {
  return Host().Call("aclrtFreeHost", [&] { Release(pointer, /*pinned=*/true); });
}

int aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes, int kind,
                     void* stream) {
  return Host().Call("aclrtMemcpyAsync", [&] {
    Require(kind == 1 || kind == 2, kBadParameter, "an unknown kind of copy");
    Require(bytes > 0 && bytes <= room, kBadParameter, "a copy that is empty or does not fit");
    Require((HandleOf(to) | HandleOf(from)) % 64 == 0, kBadParameter, "a misaligned copy");
    const auto make = kind == 1 ? CopyToDevice : CopyToHost;
    Host().Enqueue(stream, make({HandleOf(to), bytes}, {HandleOf(from), bytes}));
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace cann_double
