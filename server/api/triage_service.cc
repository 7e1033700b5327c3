#include "server/api/triage_service.h"

#include <algorithm>
#include <vector>

#include "engine/base/status.h"
#include "server/base/text.h"
#include "server/rpc/calls.h"
#include "server/store/id_set.h"

namespace sparsecore {

grpc::Status TriageService::ListFindings(grpc::ServerContext* context,
                                         const v1::ListFindingsRequest* request,
                                         v1::ListFindingsResponse* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    SC_RETURN_IF_ERROR(referral_);
    SC_ASSIGN_OR_RETURN(const auto verdicts, admin_.verdicts->Now());
    SC_ASSIGN_OR_RETURN(*response, index_.List(*request, *verdicts));
    return absl::OkStatus();
  });
}

grpc::Status TriageService::GetFinding(grpc::ServerContext* context,
                                       const v1::GetFindingRequest* request,
                                       v1::GetFindingResponse* response) {
  return guard_.Read(*context, __func__, Rights::kRead, response,
                     [&] { return Describe(request->id()); });
}

absl::StatusOr<v1::GetFindingResponse> TriageService::Describe(const std::string& id) const {
  SC_RETURN_IF_ERROR(referral_);
  v1::GetFindingResponse response;
  SC_ASSIGN_OR_RETURN(*response.mutable_finding(), admin_.findings.Find(id));
  const v1::Finding& finding = response.finding();

  SC_ASSIGN_OR_RETURN(const auto verdicts, admin_.verdicts->Now());
  SC_ASSIGN_OR_RETURN(*response.mutable_verdict(), verdicts->Of(ChiefAlertOf(finding)));
  std::vector<uint64_t> feedback;
  verdicts->AddFeedbackIds(ChiefAlertOf(finding), feedback);
  for (const std::string& event : finding.event_ids()) {
    verdicts->AddFeedbackIds(EventId::Parse(event).value_or(EventId()), feedback);
  }
  for (const uint64_t each : IdSet(feedback)) response.add_feedback_ids(each);

  if (finding.replica().empty()) {
    SC_ASSIGN_OR_RETURN(*response.mutable_events(), admin_.journal.EventsOf(finding));
  } else if (auto events = admin_.replicas->FindEventsOf(finding.id()); events.ok()) {
    *response.mutable_events() = *std::move(events);
  }
  return response;
}

grpc::Status TriageService::GetTraffic(grpc::ServerContext* context,
                                       const v1::GetTrafficRequest* /*request*/,
                                       v1::Traffic* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    response->set_events_per_second(scoring_.traffic.EventsPerSecond(scoring_.clock()));
    response->set_sources(scoring_.live_history.sources());
    std::vector<SourceWatch::Silence> silences = scoring_.sources.Silences();
    std::ranges::sort(silences, {}, [](const SourceWatch::Silence& silence) {
      return std::pair(!silence.is_too_long(), absl::string_view(silence.source));
    });
    for (const auto& [name, length, limit] : silences) {
      v1::Traffic::Source& source = *response->add_regular_sources();
      source.set_name(name);
      source.set_silent_seconds(absl::ToDoubleSeconds(length));
      source.set_limit_seconds(absl::ToDoubleSeconds(limit));
    }
    return absl::OkStatus();
  });
}

grpc::Status TriageService::GetCaller(grpc::ServerContext* context,
                                      const v1::GetCallerRequest* /*request*/,
                                      v1::Caller* response) {
  const absl::StatusOr<AuditEntry> caller = guard_.Admit(*context, __func__, kAnyRight);
  if (!caller.ok()) return ToGrpc(caller.status());
  response->set_name(ValidUtf8(caller->who));
  for (const auto& [name, right] : kRightNames) {
    if (guard_.WouldAdmit(*context, right)) response->add_rights(std::string(name));
  }
  return grpc::Status::OK;
}

}  // namespace sparsecore
