#include <functional>

#include "engine/base/status.h"
#include "engine/model/forward.h"
#include "server/metrics/traffic_meter.h"
#include "server/models/version_info.h"
#include "server/rpc/admin_service.h"
#include "server/store/memories.h"
#include "server/survey/surveyor.h"
#include "trainer/data/selection.h"
#include "trainer/evaluation/score_examples.h"

namespace sparsecore {
namespace {

absl::Status NeedsAServer() {
  return absl::FailedPreconditionError(
      "learning what is normal needs live traffic; use --server, or `sparsecore train` on a file");
}

}  // namespace

absl::Status AdminService::ReportBudget(v1::BudgetReport& report) const {
  SC_ASSIGN_OR_RETURN(*report.mutable_budget(), registry_.store().GetBudget());
  if (traffic_ != nullptr) report.set_events_per_second(traffic_->EventsPerSecond(registry_.now()));
  const absl::StatusOr<v1::Activation> live = registry_.store().Live();
  if (absl::IsNotFound(live.status())) return absl::OkStatus();
  SC_RETURN_IF_ERROR(live.status());
  SC_ASSIGN_OR_RETURN(const v1::ModelVersion info, registry_.store().GetVersion(live->version()));
  SC_ASSIGN_OR_RETURN(const Model model, registry_.Decode(info));

  const Thresholds thresholds = ThresholdsOf(model);
  report.set_model_version(info.version());
  report.set_score_threshold(thresholds.score);
  report.set_novelty_threshold(thresholds.novelty);
  report.set_novelty_false_alerts(NoveltyShare(model, model.budget));
  if (model.has_classifier() && !model.normal_logits.empty()) {
    report.set_score_false_alerts(
        model.budget.total ? *model.budget.total - report.novelty_false_alerts()
                           : 1e6 * model.normal_logits.ShareAt(LogOdds(thresholds.score)));
    report.set_extrapolated(model.budget.total &&
                            report.score_false_alerts() < 1e6 * model.normal_logits.shares.back());
  }
  SC_ASSIGN_OR_RETURN(const StoredMemory stored, ReadMemory(registry_.database(), info.version()));
  Selection attacks = SelectAll(stored.memory.guard);
  std::erase_if(attacks, std::not_fn(&Example::is_attack));
  if (ThreadPool pool(1); !attacks.empty()) {
    report.set_guard_recall(Evaluate(ScoreExamples(model, attacks, pool), thresholds).recall());
  }
  return absl::OkStatus();
}

grpc::Status AdminService::GetBudget(grpc::ServerContext* /*context*/,
                                     const v1::GetBudgetRequest* /*request*/,
                                     v1::BudgetReport* response) {
  return ForAnyone([&] { return ReportBudget(*response); });
}

grpc::Status AdminService::SetBudget(grpc::ServerContext* context, const v1::Budget* request,
                                     v1::BudgetReport* response) {
  return ForTrusted(*context, [&] {
    SC_RETURN_IF_ERROR(CheckBudget(*request));
    SC_RETURN_IF_ERROR(registry_.SetBudget(*request));
    return ReportBudget(*response);
  });
}

grpc::Status AdminService::StartSurvey(grpc::ServerContext* context,
                                       const v1::StartSurveyRequest* request,
                                       v1::Survey* response) {
  return ForTrusted(*context, [&] {
    constexpr double kYear = 365.0 * 24 * 3600;
    if (surveyor_ == nullptr) return NeedsAServer();
    if (!(request->seconds() >= 0 && request->seconds() <= kYear)) {
      return absl::InvalidArgumentError("the period must be from 0 seconds to a year");
    }
    SC_ASSIGN_OR_RETURN(*response, surveyor_->Start(absl::Seconds(request->seconds())));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::GetSurvey(grpc::ServerContext* /*context*/,
                                     const v1::GetSurveyRequest* /*request*/,
                                     v1::Survey* response) {
  return ForAnyone([&] {
    if (surveyor_ == nullptr) return NeedsAServer();
    *response = surveyor_->Describe();
    return absl::OkStatus();
  });
}

grpc::Status AdminService::CancelSurvey(grpc::ServerContext* context,
                                        const v1::CancelSurveyRequest* /*request*/,
                                        v1::Survey* response) {
  return ForTrusted(*context, [&] {
    if (surveyor_ == nullptr) return NeedsAServer();
    SC_ASSIGN_OR_RETURN(*response, surveyor_->Cancel());
    return absl::OkStatus();
  });
}

}  // namespace sparsecore
