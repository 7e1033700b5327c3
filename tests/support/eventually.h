#ifndef SPARSECORE_TESTS_SUPPORT_EVENTUALLY_H_
#define SPARSECORE_TESTS_SUPPORT_EVENTUALLY_H_

#include "absl/functional/function_ref.h"
#include "absl/time/clock.h"

namespace sparsecore {

// For what gives no notification, such as files and other servers. False after a minute.
inline bool Eventually(absl::FunctionRef<bool()> condition) {
  for (const absl::Time end = absl::Now() + absl::Minutes(1); absl::Now() < end;) {
    if (condition()) return true;
    absl::SleepFor(absl::Milliseconds(10));
  }
  return false;
}

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SUPPORT_EVENTUALLY_H_
