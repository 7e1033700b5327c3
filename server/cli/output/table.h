#ifndef SPARSECORE_SERVER_CLI_OUTPUT_TABLE_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_TABLE_H_

#include <string>
#include <vector>

namespace sparsecore {

using TableRows = std::vector<std::vector<std::string>>;

// Lines of aligned, escaped cells. `alignment` has '<' or '>' for each column.
std::string FormatTable(const std::string& alignment, TableRows rows);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_TABLE_H_
