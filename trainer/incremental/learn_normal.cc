#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "trainer/data/example_reader.h"
#include "trainer/data/selection.h"
#include "trainer/detect/baseline_fitting.h"
#include "trainer/detect/behaviour/profile_fitting.h"
#include "trainer/detect/network_fitting.h"
#include "trainer/detect/schema_fitting.h"
#include "trainer/evaluation/evaluation.h"
#include "trainer/incremental/candidate_evaluation.h"
#include "trainer/incremental/fine_tune.h"
#include "trainer/incremental/learn.h"
#include "trainer/incremental/memory_update.h"
#include "trainer/incremental/new_kinds.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

bool IsLabelled(const Example* example) {
  return example->is_attack() || example->feedback_id != 0;
}

// An attack under way must not become normal, so whatever `live` alerts on is left out. The server
// has held back what alerted at the time, but an older release's sample may still have it.
Selection WithoutAlerts(const Model& live, const AlertBudget& budget, const Selection& traffic,
                        ThreadPool& pool) {
  if (!live.has_classifier() && live.baseline.empty()) return traffic;
  const std::vector<Outcome> outcomes = ScoreExamples(live, traffic, pool);
  const Thresholds thresholds = ThresholdsOf(live, budget);
  Selection quiet;
  for (size_t i = 0; i < traffic.size(); ++i) {
    // A tight budget silences some known attacks, which are no more normal for that.
    const bool known_attack =
        live.has_classifier() && outcomes[i].IsKnownAttack(ThresholdsOf(live, {}));
    if (!known_attack && !outcomes[i].Alerts(thresholds)) quiet.push_back(traffic[i]);
  }
  return quiet;
}

absl::Status CheckEnough(const Selection& quiet) {
  if (quiet.size() >= kLeastEventsWithoutAttacks) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "only ", quiet.size(), " sampled events are usable and do not alert, too few to learn from"));
}

// A log that happened to be silent during the period is not forgotten: its stored events stand in.
void AddSilentKinds(const Memory& memory, const ParserSettings& parser, Selection& traffic) {
  ExampleReader reader;
  std::vector<uint64_t> marks;
  LogKinds heard;
  for (const Example* example : traffic) {
    FindMarks(reader.Read(*example, parser), marks);
    heard.Add(marks);
  }
  for (const Example* example : SelectAll(memory)) {
    if (IsLabelled(example)) continue;
    FindMarks(reader.Read(*example, parser), marks);
    if (!heard.Find(marks)) traffic.push_back(example);
  }
}

// `normal` takes the place of the normal events that are not feedback.
SetUpdate Renewal(const std::vector<Example>& set, const Selection& normal, Quota quota,
                  Random& random) {
  SetUpdate update;
  for (size_t i = 0; i < set.size(); ++i) {
    if (set[i].is_attack()) continue;
    if (set[i].feedback_id == 0) {
      update.dropped.push_back(i);
    } else if (quota.normal > 1) {
      --quota.normal;
    }
  }
  update.added = CopyOf(BalancedSample(normal, quota, random));
  return update;
}

Baseline RenewedBaseline(const Model& live, const Selection& normal, ThreadPool& pool) {
  const SortedByTrust sorted = SortByTrust(live, normal, pool);
  const bool too_few = sorted.established.size() < kLeastEventsWithoutAttacks;
  Baseline baseline = too_few && !live.baseline.empty()
                          ? live.baseline
                          : FitBaseline(sorted.established, live.parser);
  AddKinds(sorted.apart, live.parser, baseline);
  return baseline;
}

// An attack also makes the events around it a little strange, and those do get into the sample.
// They stretch the tail that is extrapolated beyond it. So that tail is drawn in, by half at most,
// until the events that were held back reach the threshold again.
void KeepAlerting(const Selection& held, const AlertBudget& budget, Model& model) {
  const double share = NoveltyShare(model, budget) / 1e6;
  Baseline& baseline = model.baseline;
  ExampleReader reader;
  std::vector<uint64_t> marks;
  std::vector<Observation> observations;
  std::map<size_t, float> thresholds;  // By kind.
  for (const Example* example : held) {
    const TokenisedEvent& tokenised = reader.Read(*example, model.parser);
    FindMarks(tokenised, marks);
    const std::optional<size_t> kind = baseline.kinds.Find(marks);
    if (!kind || baseline.by_kind[*kind].empty()) continue;
    const TailCurve& curve = baseline.by_kind[*kind];
    if (share < 1e-9 || share >= curve.shares.back()) continue;
    const float usual = curve.ValueAt(share);
    for (const Snapshot& history : {example->history, Snapshot()}) {
      Observe(tokenised, history, observations);
      const float strangeness = baseline.StrangenessOf(observations).whole;
      if (strangeness >= usual || strangeness <= std::midpoint(curve.values.back(), usual)) {
        continue;
      }
      float& threshold = thresholds.try_emplace(*kind, strangeness).first->second;
      threshold = std::min(threshold, strangeness);
    }
  }
  constexpr double kMargin = 0.9;  // For the rounding of a novelty that is nearly 1.
  for (const auto& [kind, threshold] : thresholds) {
    baseline.by_kind[kind].values.push_back(threshold);
    baseline.by_kind[kind].shares.push_back(static_cast<float>(kMargin * share));
  }
}

// Teaches the classifier, if there is one, to be quiet on the normal events of `replay` from
// `first_taught` on. Those of new kinds of log may be like nothing that it has seen.
absl::StatusOr<FineTuned> Quieten(const Model& model, const Selection& replay, size_t first_taught,
                                  const LearnOptions& options, ThreadPool& pool,
                                  const ProgressCallback& progress) {
  if (!model.has_classifier()) return FineTuned{.model = model};
  const std::vector<Outcome> outcomes = ClassifyExamples(model, replay, pool);
  Selection false_alerts;
  Selection others;
  for (size_t i = 0; i < replay.size(); ++i) {
    const bool alerts =
        i >= first_taught && !replay[i]->is_attack() && outcomes[i].score >= model.threshold;
    (alerts ? false_alerts : others).push_back(replay[i]);
  }
  if (false_alerts.empty()) return FineTuned{.model = model};
  if (others.empty()) {
    return absl::FailedPreconditionError(
        "this model has too few stored events to learn safely; train it again on more");
  }
  SC_ASSIGN_OR_RETURN(
      FineTuned tuned,
      FineTune(model, false_alerts, MeasureReplay(model, others, options.seed, pool),
               {.seed = options.seed, .budget = options.budget, .offload = options.offload}, pool,
               progress));
  Random random(options.seed);
  tuned.model.surrogate = FitSurrogate(tuned.model, replay, random);
  return tuned;
}

Candidate ConcludeSurvey(CandidateEvaluation& evaluation, FineTuned tuned, MemoryUpdate update,
                         ThreadPool& pool) {
  MarkMisjudged(tuned.model, update.guard.added, pool);
  Candidate candidate =
      evaluation.Conclude(std::move(tuned.model), CandidateEvaluation::Threshold::kOwn);
  candidate.changed = std::move(tuned.changed);
  candidate.steps = tuned.steps;
  candidate.memory = std::move(update);
  return candidate;
}

}  // namespace

absl::StatusOr<Candidate> LearnNormal(const Model& live, const Memory& memory,
                                      std::span<const Example> traffic, const LearnOptions& options,
                                      const ProgressCallback& progress,
                                      std::span<const Example> held) {
  ThreadPool pool(options.threads);
  const std::vector<Example> aligned = AlignedTraffic(live, traffic);
  Selection normal = WithoutAlerts(live, options.budget, SelectAll(aligned), pool);
  SC_RETURN_IF_ERROR(CheckEnough(normal));
  Selection left_out = SelectAll(held);
  std::ranges::set_difference(SelectAll(aligned), normal, std::back_inserter(left_out));
  const Selection heard = normal;
  AddSilentKinds(memory, live.parser, normal);
  const Split split = SplitForValidation(normal);
  Random random(options.seed);
  MemoryUpdate update{Renewal(memory.replay, split.training, kReplayQuota, random),
                      Renewal(memory.guard, split.validation, kGuardQuota, random)};
  Model model = live;
  if (live.baseline.empty()) FitInference(split.training, model.parser);
  model.baseline = RenewedBaseline(model, split.training, pool);
  model.profile = FitProfile(heard, model.parser);
  Selection labelled = SelectAll(memory);
  std::erase_if(labelled, std::not_fn(IsLabelled));
  TakeInFeedback(labelled, model);
  KeepAlerting(left_out, options.budget, model);

  // The gate holds the candidate to the old classifier with the new baseline. What the old baseline
  // made of today's traffic is the very thing that is being replaced.
  Memory renewed = memory;
  update.ApplyTo(renewed);
  MarkMisjudged(model, renewed.guard, pool);
  CandidateEvaluation evaluation(model, renewed, {}, options, pool);
  SC_ASSIGN_OR_RETURN(FineTuned tuned,
                      Quieten(model, SelectAll(renewed.replay), 0, options, pool, progress));
  return ConcludeSurvey(evaluation, std::move(tuned), std::move(update), pool);
}

absl::StatusOr<Candidate> LearnNewKinds(const Model& live, const Memory& memory,
                                        const Selection& traffic, const LearnOptions& options,
                                        const ProgressCallback& progress) {
  ThreadPool pool(options.threads);
  const Selection normal = WithoutAlerts(live, options.budget, traffic, pool);
  SC_RETURN_IF_ERROR(CheckEnough(normal));
  const Split split = SplitForValidation(normal);
  Model model = live;
  AddKinds(split.training, live.parser, model.baseline);
  if (model.baseline.kinds.size() == live.baseline.kinds.size()) {
    return absl::FailedPreconditionError("the sample has no new kind of log that can be learnt");
  }

  // The known kinds keep nearly all of their stored events.
  Random random(options.seed);
  const auto make_room = [&](const std::vector<Example>& set, const Selection& events,
                             Quota quota) {
    return PlanUpdate(set, BalancedSample(events, {.normal = quota.normal / 10}, random), quota,
                      random);
  };
  MemoryUpdate update{make_room(memory.replay, split.training, kReplayQuota),
                      make_room(memory.guard, split.validation, kGuardQuota)};
  Memory renewed = memory;
  update.ApplyTo(renewed);

  // Nobody asked for this candidate, so it is given no share of the old attacks to lose.
  LearnOptions strict = options;
  strict.gate.recall_loss = strict.gate.attack_loss = 0;
  CandidateEvaluation evaluation(live, renewed, {}, strict, pool);
  SC_ASSIGN_OR_RETURN(FineTuned tuned, Quieten(model, SelectAll(renewed.replay),
                                               renewed.replay.size() - update.replay.added.size(),
                                               options, pool, progress));
  Candidate candidate = ConcludeSurvey(evaluation, std::move(tuned), std::move(update), pool);
  if (candidate.steps == 0) candidate.model.normal_logits = live.normal_logits;
  return candidate;
}

}  // namespace sparsecore
