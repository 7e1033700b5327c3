#ifndef SPARSECORE_LOADTEST_LOAD_RATE_SEARCH_H_
#define SPARSECORE_LOADTEST_LOAD_RATE_SEARCH_H_

#include "absl/functional/function_ref.h"

namespace sparsecore {

// The highest rate for which `holds` was true, found to within 5% by doubling or halving from
// `first` and then by bisection. 0 if not even `least` holds.
double HighestRate(double first, double least, double most, absl::FunctionRef<bool(double)> holds);

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_LOAD_RATE_SEARCH_H_
