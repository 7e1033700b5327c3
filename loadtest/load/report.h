#ifndef SPARSECORE_LOADTEST_LOAD_REPORT_H_
#define SPARSECORE_LOADTEST_LOAD_REPORT_H_

#include <optional>
#include <string>

#include "loadtest/load/churn.h"
#include "loadtest/load/tally.h"

namespace sparsecore {

struct LoadReport {
  LoadResult result;  // After a search: at the highest rate that held, or else at the last tried.
  ChurnCounts churn;
  std::optional<double> highest_rate;
};

// Each ends with a newline.
std::string LoadReportJson(const LoadReport& report);
std::string LoadReportTable(const LoadReport& report);

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_LOAD_REPORT_H_
