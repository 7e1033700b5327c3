#ifndef SPARSECORE_ENGINE_BASE_STATUS_H_
#define SPARSECORE_ENGINE_BASE_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace sparsecore {

// The same failure, with "`context`: " before its message.
inline absl::Status WithContext(const absl::Status& status, absl::string_view context) {
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace sparsecore

#define SC_RETURN_IF_ERROR(expression)                                            \
  do {                                                                            \
    if (absl::Status sc_status = (expression); !sc_status.ok()) return sc_status; \
  } while (false)

// SC_ASSIGN_OR_RETURN(const Model model, DecodeModel(bytes));
#define SC_ASSIGN_OR_RETURN(target, expression) \
  SC_ASSIGN_OR_RETURN_IMPL(SC_CONCAT(sc_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define SC_ASSIGN_OR_RETURN_IMPL(result, target, expression) \
  auto result = (expression);                                \
  if (!result.ok()) return std::move(result).status();       \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define SC_CONCAT(a, b) SC_CONCAT_IMPL(a, b)
#define SC_CONCAT_IMPL(a, b) a##b

#endif  // SPARSECORE_ENGINE_BASE_STATUS_H_
