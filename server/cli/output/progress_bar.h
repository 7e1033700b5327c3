#ifndef SPARSECORE_SERVER_CLI_OUTPUT_PROGRESS_BAR_H_
#define SPARSECORE_SERVER_CLI_OUTPUT_PROGRESS_BAR_H_

#include <cstdint>

#include "trainer/progress.h"

namespace sparsecore {

// Shows a training on standard error: a bar on a terminal, else a line at each fifth of the way.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();  // Clears the bar.

  void Show(const Progress& progress);

 private:
  const bool terminal_;
  int64_t shown_ = 0;  // The last mark that was shown.
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_OUTPUT_PROGRESS_BAR_H_
