#include "engine/open_backend.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "engine/backend/ascend/ascend_backend.h"
#include "engine/backend/ascend/cann/library.h"
#include "engine/backend/auto_backend.h"
#include "engine/backend/cpu/cpu_backend.h"

namespace sparsecore {

absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(absl::string_view name,
                                                     const CardSettings& cards) {
  if (name == "cpu") return CreateCpuBackend();
  if (name != "ascend" && name != "auto") {
    return absl::InvalidArgumentError(absl::StrCat("there is no back end named '",
                                                   absl::CHexEscape(name),
                                                   "'; use --backend cpu, ascend or auto"));
  }
  absl::StatusOr<std::unique_ptr<Backend>> on_cards = ascend::CreateBackend(
      {.most_events = cards.most_events, .capture_graphs = cards.capture_graphs});
  if (name == "ascend") return on_cards;
  return CreateAutoBackend(std::move(on_cards));
}

void ShutDownBackends() { cann::Library::Finalise(); }

}  // namespace sparsecore
