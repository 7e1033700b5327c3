#include "loadtest/load/rate_search.h"

#include <algorithm>
#include <cmath>

namespace sparsecore {

double HighestRate(double first, double least, double most, absl::FunctionRef<bool(double)> holds) {
  constexpr double kCloseEnough = 1.05;
  double good = 0;
  double bad = 0;
  for (double rate = std::clamp(first, least, most);;) {
    (holds(rate) ? good : bad) = rate;
    if (good == most || bad == least || (bad > 0 && bad <= good * kCloseEnough)) return good;
    if (bad == 0) {
      rate = std::min(2 * good, most);
    } else {
      rate = good == 0 ? std::max(bad / 2, least) : std::sqrt(good * bad);
    }
  }
}

}  // namespace sparsecore
