#include "server/cli/output/score_summary.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/cli/output/console.h"
#include "server/cli/output/words.h"
#include "server/scoring/wire_result.h"

namespace sparsecore {
namespace {

constexpr double kBucketRatio = 1.01;

}  // namespace

void ScoreSummary::Count(const v1::ScoreResult& result) {
  ++(result.has_score() ? scored_ : failed_);
  alerts_ += result.alert() ? 1 : 0;
  unknown_kind_ += result.unknown_kind() ? 1 : 0;
  if (result.has_learning_progress()) learning_progress_ = result.learning_progress();
  truncated_ += result.truncated() ? 1 : 0;
  if (result.has_score()) formats_.Count(FormatIndex(result));
}

void ScoreSummary::CountRoundTrip(absl::Duration took) {
  const double micros = std::max(absl::ToDoubleMicroseconds(took), 1.0);
  ++round_trips_[static_cast<int>(std::ceil(std::log(micros) / std::log(kBucketRatio)))];
  ++calls_;
}

double ScoreSummary::RoundTripMilliseconds(double quantile) const {
  double left = quantile * static_cast<double>(calls_);
  for (const auto& [bucket, calls] : round_trips_) {
    left -= static_cast<double>(calls);
    if (left <= 0) return std::pow(kBucketRatio, bucket) / 1000;
  }
  return 0;
}

std::string ScoreSummary::ToString(absl::Duration elapsed) const {
  const double seconds = std::max(absl::ToDoubleSeconds(elapsed), 1e-6);
  std::string text = absl::StrFormat(
      "scored %s in %.2f s (%s a second): %s", Counted(scored_, "event"), seconds,
      WithCommas(std::llround(static_cast<double>(scored_) / seconds)), Counted(alerts_, "alert"));
  if (truncated_ > 0) absl::StrAppend(&text, ", ", WithCommas(truncated_), " truncated");
  if (unknown_kind_ > 0) {
    absl::StrAppend(&text, "; ", WithCommas(unknown_kind_),
                    " of a kind that the model does not know");
  }
  if (learning_progress_ == 1) {
    text += "; the server's first model is being made, or waits for `sparsecore models approve`";
  } else if (learning_progress_) {
    absl::StrAppendFormat(&text,
                          "; the server is still learning what is normal, and is %.0f%% done",
                          100 * *learning_progress_);
  }
  if (failed_ > 0) absl::StrAppend(&text, "; ", Counted(failed_, "event"), " could not be read");
  if (calls_ > 0) {
    absl::StrAppendFormat(&text, "; round trip p50 %.2f ms, p99 %.2f ms over %s",
                          RoundTripMilliseconds(0.5), RoundTripMilliseconds(0.99),
                          Counted(calls_, "call"));
  }
  return text;
}

}  // namespace sparsecore
