#include "server/cli/output/table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "fmt/format.h"
#include "server/text/text.h"

namespace sparsecore {

std::string FormatTable(const std::string& alignment, TableRows rows) {
  // In bytes, which is never less than on screen. fmt pads by the width on screen.
  std::vector<size_t> widths(alignment.size());
  for (std::vector<std::string>& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = Printable(row[column]);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      line += alignment[column] == '<' ? fmt::format("{:<{}}  ", row[column], widths[column])
                                       : fmt::format("{:>{}}  ", row[column], widths[column]);
    }
    absl::StripTrailingAsciiWhitespace(&line);
    text += line + "\n";
  }
  return text;
}

}  // namespace sparsecore
