#include "trainer/incremental/fine_tune.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "engine/base/random.h"
#include "engine/features/history.h"
#include "engine/model/forward.h"
#include "engine/model/weights.h"
#include "trainer/data/example_reader.h"
#include "trainer/data/selection.h"
#include "trainer/defence/disguise.h"
#include "trainer/evaluation/evaluation.h"
#include "trainer/incremental/channel_choice.h"
#include "trainer/incremental/replay.h"
#include "trainer/step/training_step.h"

namespace sparsecore {
namespace {

// The replayed events are reviewed between phases. Rows are pruned halfway, which leaves time to
// recover.
constexpr int kPhases = 4;
constexpr int kStepsPerPhase = 64;
constexpr int kStepsPerEasyPhase = 20;  // If the first has all but finished the work.
constexpr size_t kFeedbackPerBatch = 16;
constexpr size_t kReplayPerBatch = 48;
constexpr double kEstrangedFeedback = 0.25;

// Deals out the feedback. Each event need only get safely past the threshold: pushing it on to
// certainty would move its neighbours for nothing.
class FeedbackLessons {
 public:
  FeedbackLessons(const Model& live, const Selection& feedback, const Selection& replay,
                  float centre, uint64_t seed, ThreadPool& pool)
      : feedback_(feedback),
        replay_(replay),
        centre_(centre),
        random_(seed),
        sampler_(feedback, random_.Next()) {
    constexpr float kMargin = 4.5F;  // In log-odds.
    const std::vector<Outcome> outcomes = ClassifyExamples(live, feedback, pool);
    for (size_t i = 0; i < feedback.size(); ++i) {
      // The score of an attack with no history says nothing of the same attack in live traffic.
      const bool is_bare = feedback[i]->is_attack() && feedback[i]->history.depth == 0;
      const float now = is_bare ? 0 : LogOdds(outcomes[i].score) - centre;
      const float aim = feedback[i]->is_attack() ? std::max(now, kMargin) : std::min(now, -kMargin);
      if (!feedback[i]->is_attack()) benign_.push_back(feedback[i]);
      // One that is there already is only held, or its noisy copies would be pushed as far.
      lessons_[feedback[i]] = {.example = feedback[i],
                               .target = {.score = Sigmoid(aim), .centre = centre},
                               .exact = aim == now};
    }
    ImagineRuns(live.parser);
    ExampleReader reader;
    for (const Example* example : feedback) {
      if (Disguises::HasSentence(reader.Parse(*example, live.parser))) has_words_.insert(example);
    }
    for (const Example* example : replay) {
      replay_by_source_[example->history.signals.header.source].push_back(example);
    }
    // So few histories would be learnt by heart.
    absl::erase_if(replay_by_source_, [](const auto& entry) {
      constexpr size_t kLeastLenders = 50;
      return entry.first == 0 || entry.second.size() < kLeastLenders;
    });
  }

  void Draw(std::span<Lesson> batch) {
    for (Lesson& lesson : batch) {
      const Example& example = *sampler_.Next().example;
      lesson = lessons_[&example];
      lesson.target.weight = weight_;
      // The lesson is about these words, and not about any that are new.
      if (random_.Chance(kEstrangedFeedback) && has_words_.contains(&example)) {
        lesson.exact = false;
        lesson.estrange = lesson.imitate = true;
        continue;
      }
      // Feedback comes in bursts, or with no history at all. In live traffic the same event will
      // also follow ordinary ones of its source.
      if (!lesson.exact && random_.Chance(0.5)) {
        const auto own = replay_by_source_.find(example.history.signals.header.source);
        const Selection& lenders = own == replay_by_source_.end() ? replay_ : own->second;
        lesson.history = &lenders[random_.Below(lenders.size())]->history;
      } else if (const auto run = in_a_run_.find(&example);
                 !lesson.exact && run != in_a_run_.end() && random_.Chance(0.6)) {
        lesson.history = &run->second;
      }
    }
  }

  // Gives some replayed attacks the histories of benign feedback. Otherwise the model may tell the
  // two apart by their histories alone, and miss later attacks that have such a history.
  void MixInBenignHistories(std::span<Lesson> replayed) {
    for (Lesson& lesson : replayed) {
      if (benign_.empty() || !lesson.example->is_attack() || random_.Chance(0.5)) continue;
      lesson.history = &benign_[random_.Below(benign_.size())]->history;
      lesson.exact = lesson.imitate = lesson.estrange = false;
    }
  }

  bool AllLearnt(const Model& model, ThreadPool& pool) const {
    return std::ranges::all_of(
        ClassifyExamples(model, feedback_, pool), [&](const Outcome& outcome) {
          return (LogOdds(outcome.score) - centre_) * (outcome.attack.empty() ? -1.0F : 1.0F) > 1;
        });
  }

  void DoubleWeight() { weight_ *= 2; }
  void HalveWeight() { weight_ /= 2; }

 private:
  // An attack that came with no history may also follow others like it.
  void ImagineRuns(const ParserSettings& parser) {
    History history;
    ExampleReader reader;
    for (const Example* example : feedback_) {
      if (!example->is_attack() || example->history.depth > 0) continue;
      const TokenisedEvent& tokenised = reader.Read(*example, parser);
      history.Advance(reader.event(), tokenised, 0, in_a_run_[example]);
    }
  }

  const Selection& feedback_;
  const Selection& replay_;
  const float centre_;  // The threshold, in log-odds.
  absl::flat_hash_map<uint64_t, Selection> replay_by_source_;
  Selection benign_;
  absl::flat_hash_set<const Example*> has_words_;
  Random random_;
  Sampler sampler_;
  absl::flat_hash_map<const Example*, Lesson> lessons_;
  absl::flat_hash_map<const Example*, Snapshot> in_a_run_;
  float weight_ = 1;  // Against a replayed event's.
};

Weights Revived(const Weights& weights, const Mask& chosen) {
  Mask mask = weights.LiveMask();
  for (size_t channel = 0; channel < mask.rows.size(); ++channel) {
    if (chosen.rows[channel]) mask.rows[channel] = true;
  }
  return weights.Select(mask);
}

// Prunes the rows that matter least until `budget` are left.
Weights Resparsified(const Weights& weights, std::span<const uint32_t> use, size_t budget) {
  Mask mask = weights.LiveMask();
  std::vector<std::pair<float, uint32_t>> rows;
  for (uint32_t channel = 0; channel < mask.rows.size(); ++channel) {
    if (!mask.rows[channel]) continue;
    const auto row = weights.embedding.row(weights.embedding.slots[channel]);
    const float norm = std::inner_product(row.begin(), row.end(), row.begin(), 0.0F);
    rows.emplace_back(norm * (static_cast<float>(use[channel]) + 1), channel);
  }
  std::ranges::sort(rows);
  for (size_t i = 0; i + budget < rows.size(); ++i) mask.rows[rows[i].second] = false;
  return weights.Select(mask);
}

ChangedChannels ListChanges(const Weights& before, const Weights& after, const Mask& trainable) {
  ChangedChannels changed;
  for (uint32_t channel = 0; channel < trainable.rows.size(); ++channel) {
    const bool was_live = before.embedding.slots[channel] != EmbeddingTable::kPruned;
    const bool is_live = after.embedding.slots[channel] != EmbeddingTable::kPruned;
    if (was_live != is_live) {
      (is_live ? changed.revived_rows : changed.pruned_rows).push_back(channel);
    } else if (is_live && trainable.rows[channel]) {
      changed.tuned_rows.push_back(channel);
    }
  }
  const std::vector<MatrixSpec> specs = before.shape.Matrices();
  for (size_t index = 0; index < specs.size(); ++index) {
    const BlockMatrix tuned = before.matrices[index].Select(trainable.blocks[index]);
    std::vector<uint32_t> channels;
    for (uint32_t channel = 0; channel < tuned.outputs(); ++channel) {
      const size_t band = channel / kBlockHeight;
      if (tuned.starts[band] != tuned.starts[band + 1]) channels.push_back(channel);
    }
    if (!channels.empty()) changed.hidden.push_back({specs[index].name, std::move(channels)});
  }
  return changed;
}

}  // namespace

absl::StatusOr<FineTuned> FineTune(const Model& live, const Selection& feedback,
                                   const ReplayStatistics& replay, const FineTuneOptions& options,
                                   ThreadPool& pool, const ProgressCallback& progress) {
  constexpr double kWorryingFalseAlerts = 5e-4;
  Random random(options.seed);
  const ChannelChoice choice = ChooseChannels(live, feedback, replay, options.tune_hidden, pool);
  const float centre = LogOdds(ThresholdsOf(live, options.budget).score);
  ReplaySampler replay_sampler(replay, centre, random.Next(), pool);
  FeedbackLessons lessons(live, feedback, replay.all, centre, random.Next(), pool);

  Model model = live;
  model.weights = Revived(live.weights, choice.trainable);
  Weights unfrozen = live.weights.Select(choice.trainable);
  unfrozen.readout.clear();
  Optimiser optimiser(FastKernels(), std::move(unfrozen));
  TrainingStep step(
      {.drop_history = 0.05, .drop_forest = 0.1, .drop_feature = 0.1, .teacher = &live.weights},
      random.Next(), pool, /*disguises=*/nullptr, options.offload);
  std::vector<Lesson> batch(kFeedbackPerBatch + (options.use_replay ? kReplayPerBatch : 0));
  Progress at{.steps = int64_t{kPhases} * kStepsPerPhase,
              .sparsity = MeasureSparsity(live.weights).overall};

  int steps = kStepsPerPhase;
  for (int phase = 0; phase < kPhases; ++phase) {
    if (phase == kPhases / 2) {
      model.weights = Resparsified(model.weights, choice.use, live.weights.embedding.live_rows());
    }
    if (options.use_replay && phase > 0) {
      if (replay_sampler.Review(model) > kWorryingFalseAlerts) {
        // The first review comes before replay has had a chance to repair anything.
        if (phase > 1) lessons.HalveWeight();
      } else if (!lessons.AllLearnt(model, pool)) {
        lessons.DoubleWeight();
      } else if (phase == 1) {
        steps = kStepsPerEasyPhase;
        at.steps = at.step + int64_t{kPhases - 1} * steps;
      }
    }
    for (int i = 0; i < steps; ++i, ++at.step) {
      lessons.Draw(std::span(batch).first(kFeedbackPerBatch));
      replay_sampler.Draw(std::span(batch).subspan(kFeedbackPerBatch));
      lessons.MixInBenignHistories(std::span(batch).subspan(kFeedbackPerBatch));
      const float phases_left =
          static_cast<float>(kPhases - phase) - static_cast<float>(i) / static_cast<float>(steps);
      at.loss =
          step.Run(batch, options.rates.Times(std::min(1.0F, phases_left / 2)), optimiser, model);
      if (!std::isfinite(at.loss)) {
        return absl::InternalError("training diverged; try another --seed");
      }
      if (progress && !progress(at)) return absl::CancelledError("training was cancelled");
    }
    step.CatchUp(optimiser, model);
  }
  ChangedChannels changed = ListChanges(live.weights, model.weights, choice.trainable);
  return FineTuned{std::move(model), std::move(changed), at.steps};
}

}  // namespace sparsecore
