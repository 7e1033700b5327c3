#ifndef SPARSECORE_ENGINE_EVENTS_VALUES_LABEL_H_
#define SPARSECORE_ENGINE_EVENTS_VALUES_LABEL_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace sparsecore {

// What a label says, as Event::attack holds it: unset if unknown, empty for normal traffic, else
// the attack's name in lower case.
std::optional<std::string> ParseLabel(absl::string_view label);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_VALUES_LABEL_H_
