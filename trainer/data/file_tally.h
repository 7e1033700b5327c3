#ifndef SPARSECORE_TRAINER_DATA_FILE_TALLY_H_
#define SPARSECORE_TRAINER_DATA_FILE_TALLY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/events/event.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record_reader.h"

namespace sparsecore {

// Decides whether a file of labelled events is fit to learn from.
class FileTally {
 public:
  static constexpr size_t kErrorsKept = 5;

  explicit FileTally(const std::string& path) : name_(path == "-" ? "standard input" : path) {}

  // Says whether the row could be read, in which case `event` is what it parsed to.
  bool Count(const Row& row, const Event& event);

  // Fails if the file has no events, or more than one bad row in ten.
  absl::Status CheckRows() const;

  // Fails if it has no labels. `label_remedy` is what else one can do than add a column.
  absl::Status CheckLabels(const ParserSettings& parser, absl::string_view label_remedy) const;

  const std::string& name() const { return name_; }
  int64_t bad() const { return bad_; }
  // With file and line.
  const std::vector<std::string>& first_errors() const { return first_errors_; }

 private:
  const std::string name_;
  int64_t rows_ = 0;
  int64_t bad_ = 0;
  int64_t labelled_ = 0;
  std::vector<std::string> first_errors_;
  std::string first_fields_;
};

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_DATA_FILE_TALLY_H_
