#include "server/triage/finding_index.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "engine/base/hash.h"
#include "engine/base/status.h"
#include "server/alerts/event_journal.h"
#include "server/base/time.h"

namespace sparsecore {

namespace {

int64_t MillisOf(const google::protobuf::Timestamp& time) {
  return absl::ToUnixMillis(FromTimestamp(time));
}

}  // namespace

EventId ChiefAlertOf(const v1::Finding& finding) {
  return EventId::Parse(finding.result().id()).value_or(EventId());
}

absl::Status FindingIndex::CatchUp() {
  for (const uint64_t last = log_.last(); through_ < last;) {
    SC_ASSIGN_OR_RETURN(const FindingLog::Page page,
                        log_.ReadAfter(through_, absl::ZeroDuration()));
    for (const v1::Finding& finding : page.findings) {
      rows_.push_back({finding.sequence(), HashBytes(finding.source()),
                       static_cast<uint32_t>(HashBytes(finding.kind())),
                       finding.risk() >= 0 ? finding.risk() : 0, MillisOf(finding.start()),
                       MillisOf(finding.end()), ChiefAlertOf(finding)});
    }
    through_ = page.through;
  }
  while (!rows_.empty() && rows_.front().sequence <= log_.trimmed()) rows_.pop_front();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<FindingIndex::Rank>> FindingIndex::Matching(
    const v1::ListFindingsRequest& request, const Verdicts& verdicts) {
  const v1::AlertFilter& filter = request.filter();
  const uint64_t source = HashBytes(filter.source());
  const auto kind = static_cast<uint32_t>(HashBytes(filter.kind()));
  const int64_t since = MillisOf(filter.since());
  const int64_t until = filter.has_until() ? MillisOf(filter.until()) : INT64_MAX;
  const bool by_risk = request.order() == v1::ListFindingsRequest::RISKIEST_FIRST;

  const MutexLock lock(mutex_);
  SC_RETURN_IF_ERROR(CatchUp());
  std::vector<Rank> ranks;
  for (const Row& row : rows_) {
    if ((filter.source().empty() || row.source == source) &&
        (filter.kind().empty() || row.kind == kind) && row.end_millis >= since &&
        row.start_millis < until &&
        (filter.verdict() == v1::AnalystVerdict::STATE_UNSPECIFIED ||
         filter.verdict() == verdicts.StateOf(row.alert))) {
      ranks.emplace_back(by_risk ? row.risk : 0, row.sequence);
    }
  }
  return ranks;
}

absl::StatusOr<v1::ListFindingsResponse> FindingIndex::List(const v1::ListFindingsRequest& request,
                                                            const Verdicts& verdicts) {
  constexpr size_t kMaxPageBytes = size_t{2} << 20;  // Clients take 4 MiB by default.
  Rank bound = {std::numeric_limits<float>::infinity(), 0};
  const std::pair<absl::string_view, absl::string_view> token = absl::StrSplit(request.page(), '_');
  if (!request.page().empty() && !(absl::SimpleAtof(token.first, &bound.first) &&
                                   absl::SimpleAtoi(token.second, &bound.second))) {
    return absl::InvalidArgumentError("the page is not the `next` of a list of findings");
  }

  SC_ASSIGN_OR_RETURN(std::vector<Rank> ranks, Matching(request, verdicts));
  v1::ListFindingsResponse response;
  response.set_total(ranks.size());
  std::erase_if(ranks, [&](const Rank& rank) { return rank >= bound; });
  const size_t wanted = std::min<size_t>(AlertPageSize(request.limit()), ranks.size());
  std::partial_sort(ranks.begin(), ranks.begin() + static_cast<ptrdiff_t>(wanted), ranks.end(),
                    std::greater<>());

  size_t taken = 0;
  for (size_t bytes = 0; taken < wanted && bytes < kMaxPageBytes; ++taken) {
    SC_ASSIGN_OR_RETURN(std::optional<v1::Finding> finding, log_.At(ranks[taken].second));
    if (!finding) continue;
    bytes += finding->ByteSizeLong();
    v1::ListFindingsResponse::Entry& entry = *response.add_entries();
    SC_ASSIGN_OR_RETURN(*entry.mutable_verdict(), verdicts.Of(ChiefAlertOf(*finding)));
    *entry.mutable_finding() = *std::move(finding);
  }
  if (taken < ranks.size()) {
    response.set_next(absl::StrFormat("%.9g_%d", ranks[taken - 1].first, ranks[taken - 1].second));
  }
  return response;
}

}  // namespace sparsecore
