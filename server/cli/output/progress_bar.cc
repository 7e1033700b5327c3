#include "server/cli/output/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "absl/strings/str_format.h"
#include "server/cli/output/console.h"

namespace sparsecore {
namespace {

constexpr char kClearLine[] = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar() : terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (terminal_) std::fputs(kClearLine, stderr);
}

void ProgressBar::Show(const Progress& progress) {
  const int64_t steps = std::max<int64_t>({progress.steps, progress.step, 1});
  const int64_t mark = progress.step * (terminal_ ? 500 : 5) / steps;
  if (mark == shown_) return;
  shown_ = mark;

  const std::string figures =
      absl::StrFormat("step %d/%d  loss %.4f  sparsity %.1f%%", progress.step, steps, progress.loss,
                      100 * progress.sparsity);
  if (!terminal_) return Note(figures);
  constexpr int kWidth = 24;
  const std::string filled(progress.step * kWidth / steps, '#');
  absl::FPrintF(stderr, "%s[%-*s] %s", kClearLine, kWidth, filled, figures);
}

}  // namespace sparsecore
