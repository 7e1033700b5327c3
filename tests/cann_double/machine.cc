#include "tests/cann_double/machine.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <utility>

namespace cann_double {
namespace {

bool AnyOverlap(const std::vector<Range>& some, const std::vector<Range>& others) {
  return std::ranges::any_of(some, [&](const Range& one) {
    return std::ranges::any_of(others, [&](const Range& other) { return one.Overlaps(other); });
  });
}

std::string FromEnvironment(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  return value == nullptr ? otherwise : value;
}

}  // namespace

Machine& Machine::Get() {
  static Machine machine;
  return machine;
}

Machine::Machine()
    : cards(std::stoi(FromEnvironment("CANN_DOUBLE_CARDS", "1"))),
      fault_file(FromEnvironment("CANN_DOUBLE_FAULT_FILE", "")) {}

Machine::~Machine() {
  if (stage == Stage::kInitialised) Misuse("the process ends without aclFinalize");
}

Handle& Machine::CurrentContext() {
  thread_local Handle context = 0;
  return context;
}

std::string& Machine::RecentError() {
  thread_local std::string text;
  return text;
}

int& Machine::LastCode() {
  thread_local int code = kOk;
  return code;
}

int Machine::FaultFor(const std::string& name) {
  const auto context = contexts.find(CurrentContext());
  for (Fault& fault : faults) {
    const bool here =
        fault.card < 0 || (context != contexts.end() && context->second == fault.card);
    if (fault.call != name || !here || fault.times == 0 || fault.skip-- > 0) continue;
    if (fault.times > 0) --fault.times;
    return fault.code;
  }
  if (fault_file.empty()) return kOk;
  std::ifstream file(fault_file);
  int code = kOk;
  for (std::string call; file >> call >> code;) {
    if (call == name) return code;
  }
  return kOk;
}

int Machine::Call(const std::string& name, const std::function<void(int)>& body) {
  std::unique_lock lock(mutex);
  try {
    const int fault = FaultFor(name);
    if (fault == kHang) {
      ++hung;
      faults_changed.notify_all();
      faults_changed.wait(lock, [&, seen = clearings] { return clearings != seen; });
      --hung;
    }
    if (const auto context = contexts.find(CurrentContext());
        fault / 1000 == kFirstCardFault / 1000 && context != contexts.end()) {
      cards[context->second].fault = fault;
    }
    if (fault > 0) throw Failure{fault, "an injected fault", false};
    body(fault == kHang ? kOk : fault);
    return kOk;
  } catch (const Failure& failure) {
    RecentError() = "EZ9999: " + failure.text + "\n        TraceBack: " + name + "\n";
    if (failure.misuse) Misuse(name + ": " + failure.text);
    return LastCode() = failure.code;
  }
}

int Machine::Call(const std::string& name, const std::function<void()>& body) {
  return Call(name, [&](int /*spoil*/) {
    Require(stage == Stage::kInitialised, kUninitialised, "CANN is not initialised");
    body();
  });
}

void Machine::Misuse(const std::string& text) {
  misuses.push_back(text);
  if (!abort_on_misuse) return;
  std::fprintf(stderr, "CANN double: misuse: %s\n", text.c_str());
  std::abort();
}

Handle Machine::NewHandle(size_t bytes) {
  // An odd multiple of 64, the most that is promised, and a gap so that an overrun hits nothing.
  return std::exchange(next_handle_, next_handle_ + (bytes / 4096 + 2) * 4096) + 64;
}

int Machine::CurrentCard() const {
  const auto context = contexts.find(CurrentContext());
  Require(context != contexts.end(), kNoContext, "the thread has no context");
  return context->second;
}

int Machine::WorkingCard() const {
  const int card = CurrentCard();
  if (cards[card].fault != 0) throw Failure{cards[card].fault, "the card has failed", false};
  return card;
}

Machine::Stream& Machine::StreamAt(const void* handle) {
  CurrentCard();
  const auto stream = streams.find(HandleOf(handle));
  Require(stream != streams.end(), kBadParameter, "no such stream");
  Require(stream->second.context == CurrentContext(), kForeignStream,
          "a stream of another context");
  return stream->second;
}

Machine::Block* Machine::BlockHolding(const Range& range, Handle& start) {
  auto block = memory.upper_bound(range.start);
  if (block == memory.begin()) return nullptr;
  start = (--block)->first;
  if (range.start >= start + block->second.size) return nullptr;
  Require(range.start + range.bytes <= start + block->second.size, kBadParameter,
          "a range past the end of its memory");
  return &block->second;
}

std::byte* Machine::OnDevice(const Range& range) {
  Handle start = 0;
  const Block* block = BlockHolding(range, start);
  Require(block != nullptr || range.start >> 60 != next_handle_ >> 60, kBadParameter,
          "device memory that has been freed");
  Require(block != nullptr && block->card >= 0, kBadParameter, "a host pointer used on the device");
  Require(block->card == CurrentCard(), kBadParameter, "memory of another card");
  return block->bytes + (range.start - start);
}

std::byte* Machine::Pinned(const Range& range) {
  Handle start = 0;
  const Block* block = BlockHolding(range, start);
  Require(block != nullptr && block->card < 0, kBadParameter, "host memory that is not pinned");
  return block->bytes + (range.start - start);
}

void Machine::Enqueue(const void* stream, Task task) {
  Stream& own = StreamAt(stream);
  WorkingCard();
  if (own.captured) return own.captured->push_back(std::move(task));
  bool overlapped = false;
  for (const auto& [handle, other] : streams) {
    if (&other == &own) continue;
    for (const Task& earlier : other.pending) {
      Require(!AnyOverlap(task.writes, earlier.reads) && !AnyOverlap(task.writes, earlier.writes) &&
                  !AnyOverlap(task.reads, earlier.writes),
              kBadParameter, "memory that another stream is still using");
      overlapped |= earlier.is_operator && other.context == own.context;
    }
  }
  if (overlapped && !task.is_operator) ++totals.overlapped_copies;
  own.pending.push_back(std::move(task));
}

void Machine::Launch(const void* stream, Task task) {
  Require(kernel_seconds <= 60, kBadParameter, "a kernel that could hang for minutes");
  task.is_operator = true;
  Enqueue(stream, std::move(task));
  if (!StreamAt(stream).captured) ++totals.launches;
}

Census Machine::Count() const {
  Census census = {.contexts = contexts.size(),
                   .streams = streams.size(),
                   .graphs = graphs.size(),
                   .descriptors = descriptors.size()};
  for (const auto& [start, block] : memory) {
    (block.card < 0 ? census.pinned_bytes : census.device_bytes) += block.size;
  }
  return census;
}

}  // namespace cann_double
