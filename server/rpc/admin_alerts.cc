#include <algorithm>

#include "engine/base/status.h"
#include "server/journal/event_journal.h"
#include "server/rpc/admin_service.h"
#include "server/store/records.h"

namespace sparsecore {

grpc::Status AdminService::ListAlerts(grpc::ServerContext* context,
                                      const v1::ListAlertsRequest* request,
                                      v1::ListAlertsResponse* response) {
  return guard_.Run(*context, __func__, Rights::kRead, [&] {
    const uint32_t limit =
        request->limit() == 0 ? kDefaultAlertPage : std::min(request->limit(), kMaxAlertPage);
    SC_ASSIGN_OR_RETURN(const std::vector<ScoredEvent> events,
                        journal_.ListAlerts(limit, request->before()));
    for (const ScoredEvent& event : events) {
      v1::ListAlertsResponse::Alert& alert = *response->add_alerts();
      alert.set_id(event.id);
      *alert.mutable_time() = ToTimestamp(event.time);
      alert.set_score(event.score);
      alert.set_model_version(event.model_version);
      alert.mutable_result()->ParseFromString(event.result);
      for (size_t index = 0; index < event.record.size(); ++index) {
        v1::Feedback::Field& field = *alert.add_fields();
        field.set_name(std::string(event.record[index].name));
        field.set_value(std::string(event.record[index].value));
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace sparsecore
