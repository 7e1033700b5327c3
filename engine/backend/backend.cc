#include "engine/backend/backend.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "engine/backend/cpu/cpu_backend.h"

namespace sparsecore {

absl::StatusOr<std::unique_ptr<Backend>> Backend::Create(absl::string_view name) {
  if (name == "cpu") return CreateCpuBackend();
  return absl::InvalidArgumentError(absl::StrCat("this build has no back end named '",
                                                 absl::CHexEscape(name), "'; use --backend cpu"));
}

}  // namespace sparsecore
