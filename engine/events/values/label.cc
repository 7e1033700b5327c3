#include "engine/events/values/label.h"

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"
#include "engine/events/values/text.h"

namespace sparsecore {
namespace {

// In lower case, with ASCII for the full-width forms that a Chinese input method types: a label of
// ｎｏｒｍａｌ must not become an attack.
std::string FoldLabel(absl::string_view label) {
  std::string folded;
  for (size_t i = 0; i < label.size(); ++i) {
    char byte = label[i];
    if (byte == '\xef' && i + 2 < label.size()) {
      const int code = 0xf000 | (label[i + 1] & 0x3f) << 6 | (label[i + 2] & 0x3f);
      if (code >= 0xff01 && code <= 0xff5e && (label[i + 1] & label[i + 2] & 0x80) != 0) {
        byte = static_cast<char>(code - 0xff01 + '!');
        i += 2;
      }
    }
    folded.push_back(absl::ascii_tolower(byte));
  }
  return folded;
}

}  // namespace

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
  std::string name = FoldLabel(label);
  if (absl::c_linear_search(kMissing, name)) return std::nullopt;
  if (absl::c_linear_search(kNormal, name)) name.clear();
  return name;
}

}  // namespace sparsecore
