#include "server/cli/output/backend_notes.h"

#include "absl/strings/str_cat.h"
#include "engine/backend/backend.h"
#include "engine/backend/devices.h"
#include "server/cli/output/console.h"

namespace sparsecore {

void NoteBackend(absl::string_view chosen, const Backend& backend) {
  if (chosen != "cpu") Note("scoring on " + backend.Describe());
  if (backend.devices() == nullptr) return;
  backend.devices()->Watch([](const DeviceState& state) {
    Note(state.health.ok() ? absl::StrCat("card ", state.id, " is back in service")
                           : absl::StrCat("warning: card ", state.id,
                                          " is out of service, so another or the CPU takes its "
                                          "events: ",
                                          state.health.message()));
  });
}

}  // namespace sparsecore
