#ifndef SPARSECORE_LOADTEST_LOAD_LATENCIES_H_
#define SPARSECORE_LOADTEST_LOAD_LATENCIES_H_

#include <array>
#include <chrono>
#include <cstdint>

namespace sparsecore {

// A histogram of fixed size, exact to 1% from a microsecond to several minutes.
class Latencies {
 public:
  void Add(std::chrono::nanoseconds latency);
  Latencies& operator+=(const Latencies& other);

  // The least latency that `share` of them don't exceed, rounded up. 0 if there are none.
  double Millis(double share) const;

  int64_t count() const { return count_; }

 private:
  std::array<uint32_t, 2000> buckets_{};
  int64_t count_ = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_LOAD_LATENCIES_H_
