#ifndef SPARSECORE_TESTS_CANN_DOUBLE_MACHINE_H_
#define SPARSECORE_TESTS_CANN_DOUBLE_MACHINE_H_

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tests/cann_double/control.h"

namespace cann_double {

enum Code : int {
  kOk = 0,
  kUninitialised = 100001,
  kRepeatedInit = 100002,
  kBadParameter = 107000,
  kBadDevice = 107001,
  kNoContext = 107002,
  kForeignStream = 107003,
  kNullArgument = 161001,
  kBadArgument = 161002,
  kNoMemory = 207001,
  kFirstCardFault = 507000,
  kVectorFault = 507035,
  kMemoryFault = 507053,
};

// Thrown inside a call, and caught where it entered.
struct Failure {
  int code = 0;
  std::string text;
  bool misuse = true;
};

inline void Require(bool condition, int code, const char* text) {
  if (!condition) throw Failure{code, text};
}

// Handles and device addresses are numbers that are never used twice, and that no host can follow.
using Handle = uintptr_t;
inline Handle HandleOf(const void* pointer) { return reinterpret_cast<Handle>(pointer); }
// NOLINTNEXTLINE(performance-no-int-to-ptr)
inline void* PointerTo(Handle handle) { return reinterpret_cast<void*>(handle); }

struct Range {
  Handle start = 0;
  size_t bytes = 0;

  bool Overlaps(const Range& other) const {
    return start < other.start + other.bytes && other.start < start + bytes;
  }
};

struct Task {
  std::vector<Range> reads;
  std::vector<Range> writes;
  std::function<void()> run;
  bool is_operator = false;
};

using Dims = std::vector<int64_t>;
enum DataType : int { kHalfOrFloat = -1, kFloat = 0, kHalf = 1, kInt32 = 3 };

struct Tensor {
  Dims dims;
  Dims strides;
  int type = kHalf;
  Range range;  // From its first element to its last.
};

struct Executor {
  std::string name;
  size_t workspace = 0;
  std::vector<Handle> arguments;
  Task task;
};

// A tensor, a scalar, an array of integers or of flags, or an executor.
using Descriptor = std::variant<Tensor, float, Dims, std::vector<bool>, Executor>;

inline constexpr std::byte kPoison{0xff};

// The host's cards, and all that has been made on them. Its members need `mutex`, which Call()
// takes.
struct Machine {
  struct Card {
    int users = 0;
    int fault = 0;
  };
  struct Block {
    int card = -1;  // Negative for pinned memory on the host.
    size_t size = 0;
    std::byte* bytes = nullptr;
  };
  struct Stream {
    Handle context = 0;
    std::vector<Task> pending;
    std::optional<std::vector<Task>> captured;  // While it captures.
  };
  struct Graph {
    Handle context = 0;
    std::vector<Task> tasks;
  };
  enum class Stage : uint8_t { kFresh, kInitialised, kFinalised };

  static Machine& Get();
  Machine();
  ~Machine();

  // Runs the body of one function of the interface, and gives its result. `body` is told how to
  // spoil its answer: kOk, kWrongAnswer or kOverflow.
  int Call(const std::string& name, const std::function<void(int spoil)>& body);
  // The same for one that needs CANN to be initialised, and has no answer to get wrong.
  int Call(const std::string& name, const std::function<void()>& body);
  void Misuse(const std::string& text);

  Handle NewHandle(size_t bytes = 1);
  // Of the calling thread's context.
  int CurrentCard() const;
  // Fails if the card has.
  int WorkingCard() const;
  Stream& StreamAt(const void* handle);

  // The range must lie within one block of memory of the current card, or of pinned memory.
  std::byte* OnDevice(const Range& range);
  std::byte* Pinned(const Range& range);

  void Enqueue(const void* stream, Task task);
  void Launch(const void* stream, Task task);  // The same for a kernel.

  template <typename T>
  T& DescriptorAt(const void* handle) {
    Require(handle != nullptr, kNullArgument, "a null argument");
    const auto found = descriptors.find(HandleOf(handle));
    Require(found != descriptors.end() && std::holds_alternative<T>(found->second), kBadArgument,
            "a descriptor that has been destroyed, or an executor that has already run");
    return std::get<T>(found->second);
  }

  static Handle& CurrentContext();
  static std::string& RecentError();
  static int& LastCode();

  std::mutex mutex;
  Stage stage = Stage::kFresh;
  std::vector<Card> cards;
  std::map<Handle, int> contexts;  // With their cards.
  std::map<Handle, Stream> streams;
  std::map<Handle, Graph> graphs;
  std::map<Handle, Block> memory;
  std::map<Handle, Descriptor> descriptors;
  uint32_t kernel_seconds = 1091;
  bool saturating = false;
  size_t memory_limit = std::numeric_limits<size_t>::max();
  Totals totals;

  std::vector<Fault> faults;
  std::string fault_file;
  std::condition_variable faults_changed;
  uint64_t clearings = 0;
  int hung = 0;
  bool abort_on_misuse = true;
  std::vector<std::string> misuses;

  Census Count() const;

 private:
  int FaultFor(const std::string& name);
  Block* BlockHolding(const Range& range, Handle& start);

  Handle next_handle_ = 0xd000'0000'0000'0000;
};

}  // namespace cann_double

#endif  // SPARSECORE_TESTS_CANN_DOUBLE_MACHINE_H_
