#include "trainer/data/file_tally.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sparsecore {
namespace {

std::string FieldNames(const Record& fields) {
  constexpr size_t kShown = 12;
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(fields.size(), kShown); ++i) {
    names.push_back(absl::Utf8SafeCHexEscape(fields[i].name.substr(0, 40)));
  }
  if (fields.size() > kShown) names.emplace_back("...");
  return absl::StrJoin(names, ", ");
}

}  // namespace

bool FileTally::Count(const Row& row, const Event& event) {
  ++rows_;
  if (!row.status.ok()) {
    ++bad_;
    if (first_errors_.size() < kErrorsKept) {
      first_errors_.push_back(absl::StrCat(name_, " line ", row.line, ": ", row.status.message()));
    }
    return false;
  }
  if (event.attack) {
    ++labelled_;
  } else if (first_fields_.empty()) {
    first_fields_ = FieldNames(event.fields);
  }
  return true;
}

absl::Status FileTally::CheckRows() const {
  if (rows_ == 0) return absl::InvalidArgumentError(name_ + " holds no events");
  if (bad_ > 1 && bad_ * 10 > rows_) {
    return absl::InvalidArgumentError(absl::StrCat(
        bad_, " of ", rows_, " rows can't be read. The first is ", first_errors_.front()));
  }
  if (bad_ == rows_) return absl::InvalidArgumentError(first_errors_.front());
  return absl::OkStatus();
}

absl::Status FileTally::CheckLabels(const ParserSettings& parser,
                                    absl::string_view label_remedy) const {
  if (labelled_ > 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      name_, " has no label column: no event has a value for '",
      absl::Utf8SafeCHexEscape(parser.label_field), "'. Its fields are: ", first_fields_,
      ". Add a column that says 'normal' or the attack's name, ", label_remedy));
}

}  // namespace sparsecore
