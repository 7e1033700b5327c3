#include "engine/events/values/label.h"

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"
#include "engine/events/values/text.h"

namespace sparsecore {

std::optional<std::string> ParseLabel(absl::string_view label) {
  // How databases, spreadsheets and data frames write an empty cell.
  static constexpr absl::string_view kMissing[] = {"", "nan", "null", "na", "n/a", "#n/a"};
  static constexpr absl::string_view kNormal[] = {"normal", "benign", "0", "false", "-"};

  label = absl::StripSuffix(Trim(label), ".");
  // A column of classes that went through floating point has 0.0 and 1.0 for 0 and 1.
  const size_t point = label.find_first_not_of("0123456789");
  if (point > 0 && point < label.size() && label[point] == '.' &&
      label.find_first_not_of('0', point + 1) == absl::string_view::npos) {
    label = label.substr(0, point);
  }
  std::string name = absl::AsciiStrToLower(label);
  if (absl::c_linear_search(kMissing, name)) return std::nullopt;
  if (absl::c_linear_search(kNormal, name)) name.clear();
  return name;
}

}  // namespace sparsecore
