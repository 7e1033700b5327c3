#include "server/learning/round.h"

#include <malloc.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "engine/base/status.h"
#include "engine/base/thread_pool.h"
#include "engine/model/model_codec.h"
#include "server/base/text.h"
#include "server/learning/held_events.h"
#include "server/models/version_info.h"
#include "server/store/feedback_store.h"
#include "server/store/survey_store.h"
#include "spdlog/spdlog.h"
#include "trainer/detect/schema_fitting.h"
#include "trainer/incremental/new_kinds.h"

namespace sparsecore {
namespace {

LearnOptions LearnOptionsFor(const v1::JobOptions& job, const RoundOptions& round) {
  v1::GateLimits given = round.gate;
  given.MergeFrom(job.gate());

  LearnOptions options = {.threads = round.threads};
  if (job.has_seed()) options.seed = job.seed();
  GateLimits& gate = options.gate;
  if (given.has_least_caught()) gate.least_caught = given.least_caught();
  if (given.has_least_quiet()) gate.least_quiet = given.least_quiet();
  if (given.has_recall_loss()) gate.recall_loss = given.recall_loss();
  if (given.has_attack_loss()) gate.attack_loss = given.attack_loss();
  if (given.has_extra_false_alerts_per_million()) {
    gate.extra_false_alerts_per_million = given.extra_false_alerts_per_million();
  }
  return options;
}

void KeepRecipe(const v1::Training& training, LearnOptions& options) {
  options.structured = training.structured();
  if (training.schedule() == Name(Schedule::kLinear)) options.schedule = Schedule::kLinear;
  for (const Defence defence : {Defence::kNone, Defence::kNoise, Defence::kSmoothing}) {
    if (training.defence() == Name(defence)) options.defence = defence;
  }
}

absl::StatusOr<std::vector<Example>> ReadFeedback(Database& database, const IdSet& ids) {
  const FeedbackStore store(database);
  std::vector<Example> examples;
  for (const uint64_t id : ids) {
    SC_ASSIGN_OR_RETURN(std::optional<Example> example, store.FindExample(id));
    if (!example) return WithdrawnInUse(id);
    examples.push_back(*std::move(example));
  }
  return examples;
}

absl::StatusOr<Candidate> LearnSample(Database& database, const v1::JobOptions& job,
                                      const Model& live, const Memory& memory,
                                      std::span<const Example> sample, const LearnOptions& options,
                                      const ProgressCallback& progress) {
  if (!job.new_kinds()) {
    SC_ASSIGN_OR_RETURN(const std::vector<Example> held, ReadHeldEvents(database));
    return LearnNormal(live, memory, sample, options, progress, held);
  }
  SC_ASSIGN_OR_RETURN(const size_t early, SurveyStore(database).CountEarly());
  const std::vector<Example> aligned = AlignedTo(live, sample);
  return LearnNewKinds(live, memory, EventsOfNewKinds(live, aligned, early), options, progress);
}

absl::StatusOr<JobResult> TrainHere(const LearningContext& context, const Round& round,
                                    const v1::JobOptions& job, const RoundOptions& options,
                                    std::span<const Example> traffic,
                                    const ProgressCallback& progress) {
  const absl::Time started = SteadyNow();
  v1::ModelVersion parent;
  StoredMemory stored;
  if (*round.parent == 0) {
    parent.mutable_training()->set_preset(std::string(Name(Preset::kCompact)));
  } else {
    SC_ASSIGN_OR_RETURN(parent, context.registry.store().GetVersion(*round.parent));
    SC_ASSIGN_OR_RETURN(stored, ReadMemory(context.database, parent.version()));
  }
  SC_ASSIGN_OR_RETURN(const Model model, context.registry.Decode(parent));
  SC_ASSIGN_OR_RETURN(const std::vector<Example> events,
                      job.from_survey() ? SurveyStore(context.database).ReadSample()
                                        : ReadFeedback(context.database, round.taught));

  LearnOptions learning = LearnOptionsFor(job, options);
  KeepRecipe(parent.training(), learning);
  SC_ASSIGN_OR_RETURN(const v1::Budget budget, context.registry.store().GetBudget());
  learning.budget = FromProto(budget);
  learning.traffic = traffic;
  learning.offload = {context.registry.backend().devices(), [](const absl::Status& why) {
                        spdlog::warn("the job goes on with the CPU, not a card: {}",
                                     Printable(why.message()));
                      }};
  const Learner& learner = job.full() ? options.retrain : options.learn;
  SC_ASSIGN_OR_RETURN(
      Candidate candidate,
      job.from_survey()
          ? LearnSample(context.database, job, model, stored.memory, events, learning, progress)
          : learner(model, stored.memory, events, learning, progress));

  v1::ModelVersion info = DescribeCandidate(candidate);
  info.set_parent(parent.version());
  const bool afresh = job.full() || candidate.is_retrained;
  info.set_origin(afresh ? v1::ModelVersion::RETRAINED : v1::ModelVersion::LEARNT);
  if (job.from_survey()) info.set_origin(v1::ModelVersion::SURVEYED);
  v1::Training& training = *info.mutable_training();
  training = parent.training();
  training.set_seed(learning.seed);
  training.set_events(std::ssize(events) + (afresh ? std::ssize(stored.memory.replay) : 0));
  training.set_steps(candidate.steps);
  training.clear_step_backs();
  training.set_seconds(absl::ToDoubleSeconds(SteadyNow() - started));
  return JobResult{.info = std::move(info),
                   .model = EncodeModel(candidate.model),
                   .base = std::move(stored.manifest),
                   .update = std::move(candidate.memory),
                   .taught = round.taught,
                   .used = round.used};
}

}  // namespace

absl::Status CheckGateLimits(const v1::GateLimits& limits) {
  const std::tuple<const char*, double, int> ranges[] = {
      {"least_caught", limits.least_caught(), 1},
      {"least_quiet", limits.least_quiet(), 1},
      {"recall_loss", limits.recall_loss(), 1},
      {"attack_loss", limits.attack_loss(), 1},
      {"extra_false_alerts_per_million", limits.extra_false_alerts_per_million(), 1'000'000}};
  for (const auto& [name, value, most] : ranges) {
    if (value >= 0 && value <= most) continue;
    return absl::InvalidArgumentError(absl::StrCat("gate.", name, " must be from 0 to ", most));
  }
  return absl::OkStatus();
}

absl::StatusOr<Round> PlanRound(const LearningContext& context, const v1::JobOptions& job,
                                const std::optional<IdSet>& feedback) {
  Round round;
  SC_ASSIGN_OR_RETURN(const Head head, ReadHead(context.database));
  if (job.from_survey() && head.live.version() == 0) {
    round.parent = std::make_shared<const uint32_t>(0);
    return round;
  }
  SC_ASSIGN_OR_RETURN(round.parent, context.registry.Hold(0));
  SC_ASSIGN_OR_RETURN(const IdSet learnt, ReadLearnt(context.database, *round.parent));
  if (!job.from_survey()) round.taught = (feedback.value_or(head.pending) & head.feedback) - learnt;
  round.used = round.taught | (learnt & head.feedback);
  if (job.full() || job.from_survey() || !round.taught.empty()) return round;
  return absl::FailedPreconditionError(
      feedback ? "there is nothing to learn: the feedback has been learnt or withdrawn meanwhile"
               : "there is nothing to learn: no feedback is pending; `sparsecore feedback add` "
                 "some, or start a --full job");
}

absl::StatusOr<JobResult> TrainRound(const LearningContext& context, const Round& round,
                                     const v1::JobOptions& job, const RoundOptions& options,
                                     const ProgressCallback& progress) {
  // The C library keeps freed memory for the thread that had it: a burst's, and then the round's.
  malloc_trim(0);
  const std::vector<Example> traffic = options.traffic == nullptr || job.from_survey()
                                           ? std::vector<Example>()
                                           : options.traffic->Sample();
  // A thread can't raise its priority again, and the caller goes on to take locks that scoring
  // needs.
  absl::StatusOr<JobResult> result;
  std::thread([&] {
    if (options.give_way) LeaveThreadASmallShare();
    result = TrainHere(context, round, job, options, traffic, progress);
  }).join();
  malloc_trim(0);
  return result;
}

}  // namespace sparsecore
