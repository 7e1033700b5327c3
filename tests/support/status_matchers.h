#ifndef SPARSECORE_TESTS_SUPPORT_STATUS_MATCHERS_H_
#define SPARSECORE_TESTS_SUPPORT_STATUS_MATCHERS_H_

#include <string>

#include "engine/base/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sparsecore {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches a Status or a StatusOr with this code, whose message contains `text`.
MATCHER_P2(FailsWith, code, text, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << "whose status is " << status;
  return status.code() == code && std::string(status.message()).find(text) != std::string::npos;
}

}  // namespace sparsecore

#define EXPECT_OK(expression) EXPECT_EQ(::sparsecore::StatusOf(expression), absl::OkStatus())
#define ASSERT_OK(expression) ASSERT_EQ(::sparsecore::StatusOf(expression), absl::OkStatus())

#define ASSERT_OK_AND_ASSIGN(target, expression) \
  ASSERT_OK_AND_ASSIGN_IMPL(SC_CONCAT(sc_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN_IMPL(result, target, expression) \
  auto result = (expression);                                 \
  ASSERT_TRUE(result.ok()) << result.status();                \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // SPARSECORE_TESTS_SUPPORT_STATUS_MATCHERS_H_
