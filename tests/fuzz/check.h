#ifndef SPARSECORE_TESTS_FUZZ_CHECK_H_
#define SPARSECORE_TESTS_FUZZ_CHECK_H_

#include <cstdio>
#include <cstdlib>

namespace sparsecore {

// libFuzzer keeps the input that ends the process.
inline void CheckThat(bool holds, const char* promise) {
  if (holds) return;
  static_cast<void>(std::fprintf(stderr, "Broken promise: %s\n", promise));
  std::abort();
}

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_FUZZ_CHECK_H_
