#include "trainer/incremental/channel_choice.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "engine/model/forward.h"
#include "trainer/data/channel_counts.h"
#include "trainer/data/example_reader.h"
#include "trainer/data/selection.h"

namespace sparsecore {
namespace {

// A channel is touched if the feedback activates it this many times as often as normal traffic.
constexpr double kLift = 3;

// The matrices whose outputs are hidden channels of CLS alone, in the order of HiddenRates().
std::array<size_t, 2> HiddenMatrices(const Shape& shape) {
  return {shape.IndexOf(shape.layers - 1, Product::kExpand), shape.head_index()};
}

// For each hidden channel, the share of a sample of `examples` that activate it.
std::array<std::vector<double>, 2> HiddenRates(const Model& model, const Selection& examples) {
  constexpr size_t kMostTiles = 32;
  const Shape& shape = model.weights.shape;
  std::array rates{std::vector<double>(shape.feed_forward), std::vector<double>(shape.head_width)};
  ExampleReader reader;
  Activations arena;
  std::array<float, Tile::kMaxEvents> logits;
  double events = 0;
  const size_t stride = std::max(Tile::kMaxEvents, examples.size() / kMostTiles);
  for (size_t first = 0; first < examples.size(); first += stride) {
    const size_t count = std::min(Tile::kMaxEvents, examples.size() - first);
    Forward(FastKernels(), model.weights,
            reader.TileOf(std::span(examples).subspan(first, count), model), arena, logits);
    const std::array panels{arena.layers[0].hidden.view(), arena.head_hidden.view()};
    for (size_t m = 0; m < panels.size(); ++m) {
      for (size_t channel = 0; channel < panels[m].rows; ++channel) {
        for (size_t i = 0; i < count; ++i) rates[m][channel] += panels[m][channel][i] > 0 ? 1 : 0;
      }
    }
    events += static_cast<double>(count);
  }
  for (std::vector<double>& layer : rates) {
    for (double& rate : layer) rate /= std::max(events, 1.0);
  }
  return rates;
}

// Blocks span a band of outputs, so a touched channel unfreezes its band.
void ChooseHidden(const Model& live, const Selection& feedback, const Selection& normal,
                  Mask& trainable) {
  constexpr double kLeastRate = 0.25;
  const auto usual = HiddenRates(live, normal);
  const auto rates = HiddenRates(live, feedback);
  for (size_t m = 0; m < rates.size(); ++m) {
    const size_t index = HiddenMatrices(live.weights.shape)[m];
    const BlockMatrix& matrix = live.weights.matrices[index];
    for (size_t channel = 0; channel < rates[m].size(); ++channel) {
      if (rates[m][channel] < std::max(kLeastRate, kLift * usual[m][channel])) continue;
      const size_t band = channel / kBlockHeight;
      for (size_t block = matrix.starts[band]; block < matrix.starts[band + 1]; ++block) {
        trainable.blocks[index][band * matrix.inputs + matrix.block_inputs[block]] = true;
      }
    }
  }
}

}  // namespace

ChannelChoice ChooseChannels(const Model& live, const Selection& feedback,
                             const ReplayCensus& replay, ThreadPool& pool) {
  constexpr size_t kMostRevived = 400;
  constexpr size_t kFewEvents = 10;  // Among more, a feature of one event is noise.
  // In `use`, against one normal event.
  constexpr uint32_t kOldLessonWorth = 4;
  constexpr uint32_t kFeedbackWorth = 16;

  const Selection& normal = replay.normal.examples;
  const std::vector<uint32_t>& in_normal = replay.normal.channel_counts;
  ChannelChoice choice{Mask::Filled(live.weights.shape, false), replay.lessons.channel_counts};
  for (size_t channel = 0; channel < in_normal.size(); ++channel) {
    choice.use[channel] = kOldLessonWorth * choice.use[channel] + in_normal[channel];
  }

  std::vector<std::pair<double, uint32_t>> pruned;  // Touched, and by how much.
  for (const auto& [name, group] : GroupByAttack(feedback)) {
    const std::vector<uint32_t> counts = CountChannels(live, group, pool);
    for (uint32_t channel = 0; channel < counts.size(); ++channel) {
      choice.use[channel] += kFeedbackWorth * counts[channel];
      const double rate = counts[channel] / static_cast<double>(group.size());
      const double usual = in_normal[channel] / std::max(static_cast<double>(normal.size()), 1.0);
      if (rate <= kLift * usual || (counts[channel] == 1 && group.size() >= kFewEvents)) continue;
      if (live.weights.embedding.slots[channel] != EmbeddingTable::kPruned) {
        choice.trainable.rows[channel] = true;
      } else {
        pruned.emplace_back(rate - usual, channel);
      }
    }
    ChooseHidden(live, group, normal, choice.trainable);
  }
  std::ranges::sort(pruned, std::greater());
  pruned.resize(std::min(pruned.size(), kMostRevived));
  for (const auto& [lift, channel] : pruned) choice.trainable.rows[channel] = true;
  return choice;
}

}  // namespace sparsecore
