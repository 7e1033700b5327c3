#ifndef SPARSECORE_TESTS_CANN_DOUBLE_CONTROL_H_
#define SPARSECORE_TESTS_CANN_DOUBLE_CONTROL_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// A strict stand-in for CANN's shared libraries, which the product loads as it would the real ones.
// It does no work until a stream is synchronised, poisons new memory, rounds to fp16, and aborts
// the process on a misuse or a leak. It shares no code with the product, save the arguments of our
// kernel, but it does share our reading of Huawei's documents, so it can't catch a misreading.
//
// A test in the same process steers it with what follows. Another process has the environment:
//   CANN_DOUBLE_CARDS       how many cards there are; 1 if unset
//   CANN_DOUBLE_FAULT_FILE  a file with lines of "CALL CODE", which hold for as long as they are
//   there
namespace cann_double {

// The stand-in for our own kernel goes by this name.
inline constexpr char kGatherCall[] = "ConditionalFeatureGather";

// In place of an error code.
inline constexpr int kWrongAnswer = -1;  // An operator succeeds, and is wrong.
inline constexpr int kOverflow = -3;     // An operator succeeds, and gives infinity.
inline constexpr int kHang = -2;         // The call blocks until EndHangs().

// A code from 507000 up also leaves the card failing, and its work in flight, until it is reset.
struct Fault {
  std::string call;
  int code = 0;
  int skip = 0;   // Calls that succeed first.
  int times = 1;  // Negative for ever.
  int card = -1;  // Negative for any.
};

void Inject(Fault fault);
void EndHangs();
void ClearFaults();  // Ends hangs too.
// Whether a Fault has yet to strike as often as it was to.
bool FaultsPending();
// Waits until so many calls hang.
void AwaitHung(int calls);

void SetCards(int count);
void SetMemoryLimit(size_t bytes);  // Of all cards together.
// Results past the range of fp16 become its largest number, not infinity, as on older cards.
void SetSaturating(bool saturating);

// From now on a misuse only fails its call. Returns those since the last time.
std::vector<std::string> TakeMisuses();
void AbortOnMisuse();

struct Census {
  // What is alive.
  size_t device_bytes = 0;
  size_t pinned_bytes = 0;
  size_t contexts = 0;
  size_t streams = 0;
  size_t graphs = 0;
  size_t descriptors = 0;  // Executors too.

  bool operator==(const Census&) const = default;
};

struct Totals {
  uint64_t allocations = 0;
  uint64_t resets = 0;
  uint64_t repairs = 0;   // Of memory.
  uint64_t launches = 0;  // Of an operator, our kernel or a graph.
  uint64_t captures = 0;
  // Operators in shapes that their thread had not met, which CANN would have to plan anew.
  uint64_t cold_plans = 0;
  // To the card, while another stream of the same context had operators to run.
  uint64_t overlapped_copies = 0;
};

Census TakeCensus();
Totals ReadTotals();

}  // namespace cann_double

#endif  // SPARSECORE_TESTS_CANN_DOUBLE_CONTROL_H_
