#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "trainer/data/example_reader.h"
#include "trainer/data/selection.h"
#include "trainer/evaluation/score_examples.h"
#include "trainer/explain/guide_fitting.h"
#include "trainer/incremental/fine_tune.h"
#include "trainer/incremental/learn.h"
#include "trainer/incremental/trial.h"
#include "trainer/novelty/baseline_fitting.h"
#include "trainer/train.h"

namespace sparsecore {
namespace {

bool IsLabelled(const Example* example) {
  return example->is_attack() || example->feedback_id != 0;
}

// An attack under way must not become normal, so what the classifier knows for one is left out.
std::vector<Example> WithoutKnownAttacks(const Model& live, std::vector<Example> traffic,
                                         ThreadPool& pool) {
  if (!live.has_classifier()) return traffic;
  const std::vector<Outcome> outcomes = ScoreExamples(live, SelectAll(traffic), pool);
  std::vector<Example> normal;
  for (size_t i = 0; i < traffic.size(); ++i) {
    if (outcomes[i].kind == Kinship::kKnown && outcomes[i].IsKnownAttack({live.threshold})) {
      continue;
    }
    normal.push_back(std::move(traffic[i]));
  }
  return normal;
}

// A log that happened to be silent during the period is not forgotten: its stored events stand in.
void AddSilentKinds(const Memory& memory, const ParserSettings& parser,
                    std::vector<Example>& traffic) {
  ExampleReader reader;
  std::vector<uint64_t> marks;
  LogKinds heard;
  for (const Example& example : traffic) {
    FindMarks(reader.Read(example, parser), marks);
    heard.Add(marks);
  }
  for (const Example* example : SelectAll(memory)) {
    if (IsLabelled(example)) continue;
    FindMarks(reader.Read(*example, parser), marks);
    if (!heard.Find(marks)) traffic.push_back(*example);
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

}  // namespace

absl::StatusOr<Candidate> LearnNormal(const Model& live, const Memory& memory,
                                      std::vector<Example> traffic, const LearnOptions& options,
                                      const ProgressCallback& progress) {
  ThreadPool pool(options.threads);
  traffic = WithoutKnownAttacks(live, std::move(traffic), pool);
  if (traffic.size() < kLeastEventsWithoutAttacks) {
    return absl::FailedPreconditionError(absl::StrCat(
        "only ", traffic.size(), " sampled events are not known attacks, too few to learn from"));
  }
  AddSilentKinds(memory, live.parser, traffic);
  const Split split = SplitForValidation(traffic);
  Random random(options.seed);
  MemoryUpdate update{Renewal(memory.replay, split.training, kReplayQuota, random),
                      Renewal(memory.guard, split.validation, kGuardQuota, random)};
  Model model = live;
  model.baseline = FitBaseline(split.training, live.parser);
  Selection labelled = SelectAll(memory);
  std::erase_if(labelled, std::not_fn(IsLabelled));
  TakeInFeedback(labelled, live.parser, model.baseline);

  // The gate holds the candidate to the old classifier with the new baseline. What the old baseline
  // made of today's traffic is the very thing that is being replaced.
  Memory renewed = memory;
  update.ApplyTo(renewed);
  MarkMisjudged(model, renewed.guard, pool);
  const Model reference = model;
  Trial trial(reference, renewed, {}, options, pool);

  Selection startling;  // Normal events of new kinds that the classifier would alert on.
  Selection settled;
  if (live.has_classifier()) {
    const Selection replay = SelectAll(renewed.replay);
    const std::vector<Outcome> outcomes = ClassifyExamples(model, replay, pool);
    for (size_t i = 0; i < replay.size(); ++i) {
      const bool alerts = !replay[i]->is_attack() && outcomes[i].score >= model.threshold;
      (alerts ? startling : settled).push_back(replay[i]);
    }
  }
  FineTuned tuned{.model = std::move(model)};
  if (!startling.empty()) {
    SC_ASSIGN_OR_RETURN(
        tuned, FineTune(reference, startling, settled, {.seed = options.seed}, pool, progress));
    tuned.model.guide = FitGuide(tuned.model, trial.Lessons(), random);
  }

  MarkMisjudged(tuned.model, update.guard.added, pool);
  Candidate candidate = trial.Conclude(std::move(tuned.model), Trial::Threshold::kOwn);
  candidate.changed = std::move(tuned.changed);
  candidate.steps = tuned.steps;
  candidate.memory = std::move(update);
  return candidate;
}

}  // namespace sparsecore
