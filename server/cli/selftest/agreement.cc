#include "server/cli/selftest/agreement.h"

#include <algorithm>
#include <cmath>

#include "engine/backend/ascend/model/probe.h"
#include "engine/base/status.h"
#include "engine/model/forward.h"
#include "engine/scorer.h"

namespace sparsecore {

absl::StatusOr<Agreement> MeasureAgreement(const LoadedModel& on_cpu, const LoadedModel& on_card,
                                           std::span<const Record> records) {
  constexpr size_t kBatchSizes[] = {1, 3, 16, 60, 256};
  const Thresholds thresholds = ThresholdsOf(on_cpu.model());
  Scorer cpu;
  Scorer card;
  History cpu_history;
  History card_history;
  Agreement agreement;
  for (size_t batch = 0; !records.empty(); ++batch) {
    const size_t size = std::min(kBatchSizes[batch % std::size(kBatchSizes)], records.size());
    cpu.Start(on_cpu);
    card.Start(on_card);
    for (const Record& record : records.first(size)) {
      if (cpu.Add(record, cpu_history).ok()) SC_RETURN_IF_ERROR(card.Add(record, card_history));
    }
    records = records.subspan(size);
    SC_ASSIGN_OR_RETURN(const std::span<const Assessment> expected, cpu.Finish());
    SC_ASSIGN_OR_RETURN(const std::span<const Assessment> given, card.Finish());
    for (size_t index = 0; index < expected.size(); ++index) {
      const bool alert = expected[index].Alerts(thresholds);
      const float want = expected[index].score;
      const float got = given[index].score;
      ++agreement.events;
      agreement.cpu_alerts += alert ? 1 : 0;
      agreement.same_alert += alert == given[index].Alerts(thresholds) ? 1 : 0;
      agreement.within_tolerance += ascend::LogitsAgree(LogOdds(want), LogOdds(got)) ? 1 : 0;
      agreement.largest_score_difference =
          std::max<double>(agreement.largest_score_difference, std::abs(got - want));
    }
  }
  return agreement;
}

}  // namespace sparsecore
