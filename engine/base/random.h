#ifndef SPARSECORE_ENGINE_BASE_RANDOM_H_
#define SPARSECORE_ENGINE_BASE_RANDOM_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "engine/base/hash.h"

namespace sparsecore {

// A small seeded generator. Unlike <random>'s distributions, it gives the same draws with every
// standard library, and costs nothing to create, so each piece of parallel work can have its own.
class Random {
 public:
  explicit Random(uint64_t seed) : seed_(Combine(0x5eed, seed)) {}

  uint64_t Next() { return Combine(seed_, draws_++, 0); }

  // In [0, bound).
  size_t Below(size_t bound) { return Next() % bound; }

  // In [low, high).
  double Uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(Next() >> 11) * 0x1p-53;
  }

  bool Chance(double probability) { return Uniform() < probability; }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[Below(left)]);
    }
  }

 private:
  uint64_t seed_;
  uint64_t draws_ = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BASE_RANDOM_H_
