#ifndef SPARSECORE_ENGINE_BASE_TAIL_CURVE_H_
#define SPARSECORE_ENGINE_BASE_TAIL_CURVE_H_

#include <vector>

namespace sparsecore {

// How much of a sample lies at or above any value: exact near the top, and carried on beyond it.
// The values are logarithms, such as log-odds.
struct TailCurve {
  static TailCurve Fit(std::vector<float> sample);

  // These two are each other's inverse. Both need a curve that is not empty.
  double ShareAt(float value) const;
  float ValueAt(double share) const;

  bool empty() const { return values.empty(); }

  std::vector<float> values;  // Strictly rising.
  std::vector<float> shares;  // At or above each: strictly falling from 1, and positive.
  float scale = 1;            // How far the top of the sample spreads. Positive.

  bool operator==(const TailCurve&) const = default;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_BASE_TAIL_CURVE_H_
