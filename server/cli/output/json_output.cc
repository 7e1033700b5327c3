#include "server/cli/output/json_output.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "google/protobuf/util/time_util.h"
#include "server/cli/output/json.h"
#include "server/feedback/feedback_page.h"
#include "server/text/text.h"

namespace sparsecore {

Json AsJson(const v1::Evaluation& evaluation) {
  Json attacks = Json::array();
  for (const v1::Evaluation::Attack& attack : evaluation.attacks()) {
    attacks.push_back({{"name", attack.name()},
                       {"events", attack.events()},
                       {"caught", attack.caught()},
                       {"recall", attack.recall()}});
  }
  return {{"precision", evaluation.precision()},
          {"recall", evaluation.recall()},
          {"f1", evaluation.f1()},
          {"pr_auc", evaluation.pr_auc()},
          {"false_alerts_per_million", evaluation.false_alerts_per_million()},
          {"normal_events", evaluation.normal_events()},
          {"false_alerts", evaluation.false_alerts()},
          {"attack_events", evaluation.attack_events()},
          {"caught", evaluation.caught()},
          {"attacks", attacks}};
}

namespace {

using google::protobuf::util::TimeUtil;
using sparsecore::AsJson;

Json AsJson(const v1::Sparsity& sparsity) {
  Json layers = Json::array();
  for (const v1::Sparsity::Layer& layer : sparsity.layers()) {
    layers.push_back(
        {{"name", layer.name()}, {"weights", layer.weights()}, {"live", layer.live()}});
  }
  return {{"overall", sparsity.overall()},
          {"embedding", sparsity.embedding()},
          {"encoder", sparsity.encoder()},
          {"head", sparsity.head()},
          {"layers", layers}};
}

Json AsJson(const v1::InputSettings& input) {
  Json json = {
      {"label_field", input.label_field()},       {"time_field", input.time_field()},
      {"source_field", input.source_field()},     {"message_field", input.message_field()},
      {"ignored_fields", input.ignored_fields()}, {"date_order", nullptr},
      {"source_rules", input.source_rules()},     {"parser_version", input.parser_version()}};
  if (input.date_order() == v1::InputSettings::DAY_FIRST) json["date_order"] = "dmy";
  if (input.date_order() == v1::InputSettings::MONTH_FIRST) json["date_order"] = "mdy";
  return json;
}

Json AsJson(const v1::Training& training) {
  return {{"preset", training.preset()},     {"dense", training.dense()},
          {"schedule", training.schedule()}, {"seed", training.seed()},
          {"defence", training.defence()},   {"events", training.events()},
          {"steps", training.steps()},       {"step_backs", training.step_backs()},
          {"seconds", training.seconds()},   {"structured", training.structured()}};
}

Json AsJson(const v1::Verdict::Comparison& comparison) {
  return {{"live", AsJson(comparison.live())}, {"candidate", AsJson(comparison.candidate())}};
}

// Of a version or a job.
template <typename Message>
Json VerdictJson(const Message& message) {
  if (!message.has_verdict()) return nullptr;
  const v1::Verdict& verdict = message.verdict();
  return {{"accepted", verdict.accepted()},
          {"cause", absl::AsciiStrToLower(v1::Verdict::Cause_Name(verdict.cause()))},
          {"reason", verdict.reason()},
          {"verified", verdict.verified()},
          {"feedback", AsJson(verdict.feedback())},
          {"guard", AsJson(verdict.guard())},
          {"guard_baseline", AsJson(verdict.guard_baseline())}};
}

Json AsJson(const v1::ChangedChannels& changed) {
  Json hidden = Json::array();
  for (const v1::ChangedChannels::Hidden& layer : changed.hidden()) {
    hidden.push_back({{"layer", layer.layer()}, {"channels", layer.channels()}});
  }
  return {{"tuned_rows", changed.tuned_rows()},
          {"revived_rows", changed.revived_rows()},
          {"pruned_rows", changed.pruned_rows()},
          {"hidden", hidden}};
}

Json NumberOrNull(uint64_t number) { return number == 0 ? Json() : Json(number); }

Json AsJson(const v1::Job& job) {
  return {{"job", job.id()},
          {"state", absl::AsciiStrToLower(v1::Job::State_Name(job.state()))},
          {"message", job.message()},
          {"full", job.options().full()},
          {"from_survey", job.options().from_survey()},
          {"automatic", job.automatic()},
          {"created", TimeUtil::ToString(job.created())},
          {"seconds", job.seconds()},
          {"parent", NumberOrNull(job.parent())},
          {"feedback_events", job.feedback_events()},
          {"step", job.step()},
          {"steps", job.steps()},
          {"version", NumberOrNull(job.version())},
          {"verdict", VerdictJson(job)}};
}

Json AsJson(const v1::ModelVersion& model, bool live, bool awaiting_approval) {
  return {
      {"version", model.version()},
      {"live", live},
      {"awaiting_approval", awaiting_approval},
      {"pinned", model.pinned()},
      {"created", TimeUtil::ToString(model.created())},
      {"origin", absl::AsciiStrToLower(v1::ModelVersion::Origin_Name(model.origin()))},
      {"parent", NumberOrNull(model.parent())},
      {"job", NumberOrNull(model.job())},
      {"model_bytes", model.model_bytes()},
      {"checksum", absl::StrFormat("%016x", model.checksum())},
      {"threshold", AsScoreJson(model.threshold())},
      {"supervised", model.supervised()},
      {"attacks", model.attacks()},
      {"log_kinds", model.log_kinds()},
      {"input", AsJson(model.input())},
      {"training", AsJson(model.training())},
      {"sparsity", AsJson(model.sparsity())},
      {"validation", AsJson(model.validation())},
      {"replay_events", model.replay_events()},
      {"guard_events", model.guard_events()},
      {"withdrawn_feedback", model.withdrawn_feedback()},
      {"verdict", VerdictJson(model)},
      {"changed", model.origin() == v1::ModelVersion::LEARNT ? AsJson(model.changed()) : Json()}};
}

Json AsJson(const v1::Activation& activation) {
  return {{"version", activation.version()},
          {"time", TimeUtil::ToString(activation.time())},
          {"cause", absl::AsciiStrToLower(v1::Activation::Cause_Name(activation.cause()))}};
}

Json AsJson(const google::protobuf::RepeatedPtrField<v1::ShadowReport::Disagreement>& examples) {
  Json json = Json::array();
  for (const v1::ShadowReport::Disagreement& example : examples) {
    json.push_back({{"id", example.id()},
                    {"time", TimeUtil::ToString(example.time())},
                    {"text", example.text()},
                    {"live_score", AsScoreJson(example.live_score())},
                    {"live_version", example.live_version()},
                    {"shadow_score", AsScoreJson(example.shadow_score())},
                    {"shadow_version", example.shadow_version()}});
  }
  return json;
}

// A name that comes more than once, as an array's elements do, gets an array of its values.
Json FieldsJson(const Record& fields) {
  Json json = Json::object();
  for (size_t index = 0; index < fields.size(); ++index) {
    // Names that differ only in invalid bytes must meet here, or the output would repeat a key.
    Json& slot = json[ValidUtf8(fields[index].name)];
    const std::string value(fields[index].value);
    if (slot.is_string()) slot = Json::array({slot});
    slot.is_null() ? void(slot = value) : slot.push_back(value);
  }
  return json;
}

}  // namespace

std::string EventJson(const Event& event) {
  Json json = {{"format", std::string(event.format)}, {"fields", FieldsJson(event.fields)}};
  if (event.time_micros) {
    json["time"] = absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ",
                                    absl::FromUnixMicros(*event.time_micros), absl::UTCTimeZone());
  }
  if (!event.source.empty()) json["source"] = event.source;
  if (event.attack) json["label"] = event.attack->empty() ? "normal" : *event.attack;
  if (event.truncated) json["truncated"] = true;
  return Dump(json);
}

std::string ErrorJson(int64_t line, absl::string_view error) {
  return Dump({{"line", line}, {"error", std::string(error)}});
}

std::string ToJson(const v1::GetModelResponse& response) {
  return Dump(AsJson(response.model(), response.live(), response.awaiting_approval()));
}

std::string ToJson(const v1::ListModelsResponse& response) {
  Json json = Json::array();
  for (const v1::ModelVersion& model : response.models()) {
    json.push_back(AsJson(model, model.version() == response.live_version(),
                          model.version() == response.awaiting_version()));
  }
  return Dump(json);
}

std::string ToJson(const v1::Activation& activation) { return Dump(AsJson(activation)); }

std::string ToJson(const v1::ListActivationsResponse& response) {
  Json json = Json::array();
  for (const v1::Activation& activation : response.activations()) {
    json.push_back(AsJson(activation));
  }
  return Dump(json);
}

std::string ToJson(const v1::DeleteModelResponse& response) {
  return Dump({{"deleted", response.version()}});
}

std::string ToJson(const v1::SubmitFeedbackResponse& response) {
  return Dump({{"ids", response.ids()},
               {"added", response.added()},
               {"unlabelled", response.unlabelled()}});
}

std::string ToJson(const v1::ListFeedbackResponse& response) {
  Json page = Json::array();
  for (const v1::Feedback& feedback : response.feedback()) {
    page.push_back(
        {{"id", feedback.id()},
         {"state", absl::AsciiStrToLower(v1::Feedback::State_Name(feedback.state()))},
         {"label", feedback.label()},
         {"created", TimeUtil::ToString(feedback.created())},
         {"scored_id", feedback.scored_id().empty() ? Json() : Json(feedback.scored_id())},
         {"has_history", feedback.has_history()},
         {"fields", FieldsJson(RecordOf(feedback.fields()))}});
  }
  const v1::FeedbackCounts& counts = response.counts();
  return Dump({{"feedback", page},
               {"next", NumberOrNull(response.next())},
               {"pending", counts.pending()},
               {"learnt", counts.learnt()},
               {"set_aside", counts.set_aside()}});
}

std::string ToJson(const v1::WithdrawFeedbackResponse& response) {
  return Dump({{"withdrawn", response.withdrawn()},
               {"versions", response.versions()},
               {"live_version", response.live_version()}});
}

std::string ToJson(const v1::Job& job) { return Dump(AsJson(job)); }

std::string ToJson(const v1::ListJobsResponse& response) {
  Json json = Json::array();
  for (const v1::Job& job : response.jobs()) json.push_back(AsJson(job));
  return Dump(json);
}

std::string ToJson(const v1::ListAlertsResponse& response) {
  Json json = Json::array();
  for (const v1::ListAlertsResponse::Alert& alert : response.alerts()) {
    json.push_back({{"id", alert.id()},
                    {"time", TimeUtil::ToString(alert.time())},
                    {"score", AsScoreJson(alert.score())},
                    {"novelty", AsScoreJson(alert.result().novelty())},
                    {"model_version", alert.model_version()},
                    {"fields", FieldsJson(RecordOf(alert.fields()))}});
    json.back().update(ExplanationJson(alert.result()));
  }
  return Dump(json);
}

std::string ToJson(const v1::ShadowReport& report) {
  return Dump(
      {{"running", report.running()},
       {"version", NumberOrNull(report.version())},
       {"sample", report.sample()},
       {"started", report.has_started() ? Json(TimeUtil::ToString(report.started())) : Json()},
       {"compared", report.compared()},
       {"both_alert", report.both_alert()},
       {"both_quiet", report.both_quiet()},
       {"only_live_alerts", report.only_live_alerts()},
       {"only_shadow_alerts", report.only_shadow_alerts()},
       {"skipped", report.skipped()},
       {"failed", report.failed()},
       {"only_live_examples", AsJson(report.only_live_examples())},
       {"only_shadow_examples", AsJson(report.only_shadow_examples())}});
}

std::string ToJson(std::span<const AttackInfo> attacks) {
  Json json = Json::array();
  for (const auto& [name, description] : attacks) {
    json.push_back({{"name", std::string(name)}, {"description", std::string(description)}});
  }
  return Dump(json);
}

}  // namespace sparsecore
