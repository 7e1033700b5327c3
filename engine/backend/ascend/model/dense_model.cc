#include "engine/backend/ascend/model/dense_model.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "engine/backend/ascend/cann/resources.h"

namespace sparsecore::ascend {
namespace {

int64_t WholeTiles(int64_t count) {
  return std::max<int64_t>((count + kCubeTile - 1) / kCubeTile, 1) * kCubeTile;
}

// Where each of the network's channels goes in a dense operand.
struct Placement {
  static constexpr int64_t kDropped = -1;

  static Placement Unchanged(size_t channels) {
    Placement all = {.size = static_cast<int64_t>(channels)};
    for (int64_t channel = 0; channel < all.size; ++channel) all.places.push_back(channel);
    return all;
  }

  // Adds `channels` more, as `from` places them, or all dropped if it is null.
  Placement& Append(const Placement* from, size_t channels) {
    for (size_t channel = 0; channel < channels; ++channel) {
      const int64_t place = from == nullptr ? kDropped : from->places[channel];
      places.push_back(place == kDropped ? kDropped : size + place);
    }
    if (from != nullptr) size += from->size;
    return *this;
  }

  std::vector<int64_t> places;
  int64_t size = 0;
  // For inputs: what a dropped channel always holds, if anything reads it.
  std::vector<float> constants;
};

// Keeps each run of `run` channels of which some are written, from `first_output` of `writer` on,
// and some are read. A run takes `room` places. At least one does, so that no operand is empty.
Placement PlaceLiveRuns(const BlockMatrix& writer, size_t first_output, const BlockMatrix& reader,
                        size_t run, int64_t room) {
  std::vector<bool> written(reader.inputs / run);
  std::vector<bool> read(written.size());
  for (size_t channel = 0; channel < reader.inputs; ++channel) {
    const size_t band = (first_output + channel) / kBlockHeight;
    if (writer.starts[band] != writer.starts[band + 1]) written[channel / run] = true;
  }
  for (const uint32_t input : reader.block_inputs) read[input / run] = true;

  Placement placement;
  for (size_t index = 0; index < written.size(); ++index) {
    const bool live = written[index] && read[index];
    for (size_t i = 0; i < run; ++i) {
      placement.places.push_back(live ? placement.size + static_cast<int64_t>(i)
                                      : Placement::kDropped);
      placement.constants.push_back(writer.bias[first_output + index * run + i]);
    }
    if (live) placement.size += room;
  }
  placement.size = WholeTiles(std::max(placement.size, room));
  return placement;
}

Placement PlaceHidden(const BlockMatrix& writer, const BlockMatrix& reader) {
  Placement placement = PlaceLiveRuns(writer, 0, reader, 1, 1);
  for (float& constant : placement.constants) constant = std::max(constant, 0.0F);
  return placement;
}

class DenseModelBuilder {
 public:
  explicit DenseModelBuilder(const Weights& weights) : weights_(weights), shape_(weights.shape) {}

  DenseModel Build() && {
    model_.rows = static_cast<int64_t>(weights_.embedding.live_rows() + 1);
    model_.embedding_width = static_cast<int64_t>(shape_.embedding_width);
    model_.width = stream_.size;
    model_.real_head_size = static_cast<int64_t>(shape_.width / shape_.heads);
    model_.head_size = WholeTiles(model_.real_head_size);
    model_.table = Store(weights_.embedding.values);
    StoreSlots();
    model_.ones = Store(std::vector<float>(shape_.width, 1));
    model_.zeros = Store(std::vector<float>(shape_.width, 0));
    if (shape_.projects()) {
      model_.projection = Cut(weights_.matrices[Shape::kProjection], stream_,
                              Placement::Unchanged(shape_.embedding_width));
    }
    for (size_t layer = 0; layer < shape_.layers; ++layer) model_.layers.push_back(CutLayer(layer));

    const BlockMatrix& hidden = weights_.matrices[shape_.head_index()];
    const BlockMatrix reads_all = BlockMatrix::Empty(kBlockHeight, shape_.head_width)
                                      .Select(std::vector<bool>(shape_.head_width, true));
    const Placement channels = PlaceHidden(hidden, reads_all);
    model_.hidden = Cut(hidden, channels, stream_);
    CutReadout(channels);
    return std::move(model_);
  }

 private:
  DenseLayer CutLayer(size_t layer) {
    const auto matrix = [&](Product product) -> const BlockMatrix& {
      return weights_.matrices[shape_.IndexOf(layer, product)];
    };
    const size_t width = shape_.width;
    const size_t head_size = width / shape_.heads;
    // Attention's shares add up to 1, so a head whose values are constant gives those constants.
    const Placement heads = PlaceLiveRuns(matrix(Product::kQkv), 2 * width, matrix(Product::kMix),
                                          head_size, model_.head_size);
    const bool last = layer + 1 == shape_.layers;
    const Placement queries = Placement().Append(&heads, width).Append(nullptr, 2 * width);
    const Placement qkv = Placement()
                              .Append(last ? nullptr : &heads, width)
                              .Append(&heads, width)
                              .Append(&heads, width);
    const Placement hidden = PlaceHidden(matrix(Product::kExpand), matrix(Product::kContract));
    return {.heads = heads.size / model_.head_size,
            .qkv = Cut(matrix(Product::kQkv), qkv, stream_),
            .cls_queries =
                last ? std::optional(Cut(matrix(Product::kQkv), queries, stream_)) : std::nullopt,
            .mix = Cut(matrix(Product::kMix), stream_, heads),
            .expand = Cut(matrix(Product::kExpand), hidden, stream_),
            .contract = Cut(matrix(Product::kContract), stream_, hidden)};
  }

  DenseLinear Cut(const BlockMatrix& matrix, const Placement& outputs, const Placement& inputs) {
    const size_t weights = Reserve(outputs.size * inputs.size);
    std::vector<float> bias(outputs.size);
    for (size_t output = 0; output < matrix.outputs(); ++output) {
      const int64_t row = outputs.places[output];
      if (row == Placement::kDropped) continue;
      bias[row] = matrix.bias[output];
      const size_t band = output / kBlockHeight;
      for (size_t block = matrix.starts[band]; block < matrix.starts[band + 1]; ++block) {
        const float weight = matrix.values[block * kBlockHeight + output % kBlockHeight];
        const uint32_t input = matrix.block_inputs[block];
        if (const int64_t column = inputs.places[input]; column == Placement::kDropped) {
          bias[row] += weight * inputs.constants[input];
        } else {
          model_.image[weights + row * inputs.size + column] = ToHalf(weight);
        }
      }
    }
    return {outputs.size, inputs.size, weights, Store(bias)};
  }

  void CutReadout(const Placement& channels) {
    model_.readout.resize(channels.size);
    float bias = weights_.readout.back();
    for (size_t channel = 0; channel < shape_.head_width; ++channel) {
      if (const int64_t place = channels.places[channel]; place == Placement::kDropped) {
        bias += weights_.readout[channel] * channels.constants[channel];
      } else {
        model_.readout[place] = weights_.readout[channel];
      }
    }
    model_.readout.push_back(bias);
  }

  void StoreSlots() {
    model_.slots = weights_.embedding.slots;
    model_.slot_list = Reserve(2 * shape_.channels);
    for (size_t channel = 0; channel < shape_.channels; ++channel) {
      const uint32_t slot = model_.slots[channel];
      std::memcpy(&model_.image[model_.slot_list + 2 * channel], &slot, sizeof(slot));
    }
  }

  // Adds zeros to the image, and returns where they start.
  size_t Reserve(size_t count) {
    const size_t start = model_.image.size();
    model_.image.resize(start + PieceBytes(count * sizeof(Half)) / sizeof(Half));
    return start;
  }

  size_t Store(std::span<const float> values) {
    const size_t start = Reserve(values.size());
    std::ranges::transform(values, &model_.image[start], ToHalf);
    return start;
  }

  const Weights& weights_;
  const Shape& shape_;
  const Placement stream_ = Placement::Unchanged(shape_.width);  // A norm needs all of it.
  DenseModel model_;
};

}  // namespace

DenseModel DenseModel::From(const Weights& weights) { return DenseModelBuilder(weights).Build(); }

// An overflow leaves all that follows in its event Inf or NaN, through the residual stream. The
// ReLU could hide that, so each output is also multiplied by zero.
float DenseModel::Logit(const Half* outputs) const {
  float logit = readout.back();
  for (int64_t channel = 0; channel < hidden.outputs; ++channel) {
    const float output = ToFloat(outputs[channel]);
    logit += readout[channel] * std::max(output, 0.0F) + 0 * output;
  }
  return logit;
}

int64_t DenseModel::MultiplyAdds(int64_t tokens) const {
  const auto size = [](const DenseLinear& linear) { return linear.outputs * linear.inputs; };
  int64_t total = (projection ? tokens * size(*projection) : 0) + size(hidden);
  for (const DenseLayer& layer : layers) {
    const int64_t asking = layer.cls_queries ? 1 : tokens;
    const int64_t attention = 2 * tokens * layer.heads * head_size;
    total += tokens * size(layer.qkv) + (layer.cls_queries ? size(*layer.cls_queries) : 0) +
             asking * (attention + size(layer.mix) + size(layer.expand) + size(layer.contract));
  }
  return total;
}

}  // namespace sparsecore::ascend
