#include "trainer/step/network.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/model/forward.h"

namespace sparsecore {

void Network::Forward(const Weights& weights, const Tile& tile, std::span<float> logits) {
  weights_ = &weights;
  tile_ = &tile;
  sparsecore::Forward(*kernels_, weights, tile, activations_, logits);
}

void Network::Backward(std::span<const float> d_logits) {
  used_panels_ = 0;
  traces_.clear();
  d_logits_.assign(d_logits.begin(), d_logits.end());

  const size_t last = weights_->shape.layers - 1;
  Panel d_stream = ClsAttentionBackward(last, FeedForwardBackward(last, HeadBackward()));
  for (size_t layer = last; layer-- > 0;) {
    d_stream = AttentionBackward(layer, FeedForwardBackward(layer, d_stream));
  }
  EmbeddingBackward(d_stream);
}

Panel Network::HeadBackward() {
  const ConstPanel hidden = activations_.head_hidden.view();
  const Panel d_hidden = NewPanel(hidden.rows, hidden.columns);
  for (size_t c = 0; c < hidden.rows; ++c) {
    for (size_t event = 0; event < hidden.columns; ++event) {
      d_hidden[c][event] = weights_->readout[c] * d_logits_[event];
    }
  }
  kernels_->relu_backward(hidden, d_hidden);
  const Normalised& input = activations_.head_input;
  return NormBackward(input,
                      ProductBackward(weights_->shape.head_index(), input.values.view(), d_hidden));
}

Panel Network::FeedForwardBackward(size_t layer, ConstPanel d_stream) {
  const Shape& shape = weights_->shape;
  const LayerActivations& kept = activations_.layers[layer];
  const Panel d_hidden =
      ProductBackward(shape.IndexOf(layer, Product::kContract), kept.hidden.view(), d_stream);
  kernels_->relu_backward(kept.hidden.view(), d_hidden);
  const Panel d_input = ProductBackward(shape.IndexOf(layer, Product::kExpand),
                                        kept.feed_forward_input.values.view(), d_hidden);
  return NormBackward(kept.feed_forward_input, d_input, d_stream);
}

Panel Network::AttentionBackward(size_t layer, ConstPanel d_stream) {
  const Shape& shape = weights_->shape;
  const LayerActivations& kept = activations_.layers[layer];
  const Panel d_mixed =
      ProductBackward(shape.IndexOf(layer, Product::kMix), kept.mixed.view(), d_stream);
  const Panel d_qkv = NewPanel(3 * shape.width, tile_->tokens());
  kernels_->attend_backward({shape.heads, tile_->starts}, SplitQkv(kept.qkv.view()),
                            kept.attention.view(), d_mixed, SplitQkv(d_qkv));
  const Panel d_input = ProductBackward(shape.IndexOf(layer, Product::kQkv),
                                        kept.attention_input.values.view(), d_qkv);
  return NormBackward(kept.attention_input, d_input, d_stream);
}

Panel Network::ClsAttentionBackward(size_t layer, ConstPanel d_cls_stream) {
  const Shape& shape = weights_->shape;
  const LayerActivations& kept = activations_.layers[layer];
  const Panel d_mixed = ProductBackward(shape.IndexOf(layer, Product::kMix),
                                        activations_.cls_mixed.view(), d_cls_stream);

  ConstQkv in = SplitQkv(kept.qkv.view());
  in.queries = activations_.cls_queries.view();
  const Panel d_keys_values = NewPanel(2 * shape.width, tile_->tokens());
  const Qkv d_in = {NewPanel(shape.width, tile_->events()), d_keys_values.Rows(0, shape.width),
                    d_keys_values.Rows(shape.width, shape.width)};
  kernels_->attend_cls_backward({shape.heads, tile_->starts}, in, kept.attention.view(), d_mixed,
                                d_in);

  const size_t matrix = shape.IndexOf(layer, Product::kQkv);
  const Panel d_input = ProductBackward(matrix, kept.attention_input.values.view(), d_keys_values,
                                        /*first_output=*/shape.width);
  AddToCls(ProductBackward(matrix, activations_.cls_input.view(), d_in.queries), d_input);
  const Panel d_stream = NormBackward(kept.attention_input, d_input);
  AddToCls(d_cls_stream, d_stream);
  return d_stream;
}

void Network::EmbeddingBackward(ConstPanel d_stream) {
  const ConstPanel d_embedded =
      weights_->shape.projects()
          ? ProductBackward(Shape::kProjection, activations_.embedded.view(), d_stream)
          : d_stream;
  const Panel d_token_sums = NewPanel(d_embedded.columns, d_embedded.rows);
  kernels_->transpose(d_embedded, d_token_sums);
  d_token_sums_ = d_token_sums;
}

Panel Network::ProductBackward(size_t matrix, ConstPanel in, ConstPanel d_out,
                               size_t first_output) {
  const size_t first_band = first_output / kBlockHeight;
  traces_.push_back({matrix, first_band, in, d_out});
  const Panel d_in = NewZeros(in.rows, in.columns);
  kernels_->product_backward_input(
      weights_->matrices[matrix].View(first_band, d_out.rows / kBlockHeight), d_out, d_in);
  return d_in;
}

Panel Network::NormBackward(const Normalised& norm, ConstPanel d_out, ConstPanel d_bypass) {
  const Panel d_in = d_bypass.data == nullptr ? NewZeros(d_out.rows, d_out.columns)
                                              : NewPanel(d_out.rows, d_out.columns);
  std::copy_n(d_bypass.data, d_bypass.rows * d_bypass.stride, d_in.data);
  kernels_->normalise_backward(norm.values.view(), norm.scale.view(), d_out, d_in);
  return d_in;
}

void Network::AddToCls(ConstPanel by_event, Panel by_token) const {
  for (size_t c = 0; c < by_event.rows; ++c) {
    for (size_t event = 0; event < by_event.columns; ++event) {
      by_token[c][tile_->starts[event]] += by_event[c][event];
    }
  }
}

Panel Network::NewPanel(size_t rows, size_t columns) {
  if (used_panels_ == panels_.size()) panels_.emplace_back();
  return panels_[used_panels_++].Resize(rows, columns);
}

Panel Network::NewZeros(size_t rows, size_t columns) {
  const Panel panel = NewPanel(rows, columns);
  std::fill_n(panel.data, rows * panel.stride, 0.0F);
  return panel;
}

void Network::AddGradient(const Slice& slice, Weights& gradient) const {
  switch (slice.part) {
    case Slice::Part::kEmbedding:
      kernels_->embed_backward(TripletsInGroups(*tile_, slice.first, slice.end), d_token_sums_,
                               gradient.embedding);
      return;
    case Slice::Part::kMatrix:
      for (const ProductTrace& trace : traces_) {
        const size_t first = std::max(slice.first, trace.first_band);
        const size_t end = std::min(slice.end, trace.first_band + trace.d_out.rows / kBlockHeight);
        if (trace.matrix != slice.matrix || first >= end) continue;
        kernels_->product_backward_weights(
            trace.in,
            trace.d_out.Rows((first - trace.first_band) * kBlockHeight,
                             (end - first) * kBlockHeight),
            gradient.matrices[slice.matrix].MutableView(first, end - first));
      }
      return;
    case Slice::Part::kReadout:
      const ConstPanel hidden = activations_.head_hidden.view();
      for (size_t event = 0; event < hidden.columns; ++event) {
        for (size_t c = 0; c < hidden.rows; ++c) {
          gradient.readout[c] += hidden[c][event] * d_logits_[event];
        }
        gradient.readout.back() += d_logits_[event];
      }
  }
}

void Target::DrawToward(float teacher_logit) {
  constexpr float kTeachersShare = 0.45F;
  const float teacher = Sigmoid(teacher_logit);
  // Smoothing would make the plainest attacks tie, and a tight budget has to choose among them.
  const bool is_plain_attack = score > 0.5F && teacher > score;
  score = is_plain_attack ? teacher : std::lerp(score, teacher, kTeachersShare);
}

Loss CrossEntropy(float logit, Target target) {
  logit -= target.centre;
  const double x = logit;
  const double softplus = std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
  return {target.weight * (softplus - target.score * x),
          target.weight * (Sigmoid(logit) - target.score)};
}

double ReplaceWithSlopes(std::span<float> logits, std::span<const Target> targets, float scale) {
  double total = 0;
  for (size_t event = 0; event < logits.size(); ++event) {
    const Loss loss = CrossEntropy(logits[event], targets[event]);
    total += loss.value * scale;
    logits[event] = loss.slope * scale;
  }
  return total;
}

double Backpropagate(Network& network, const Weights& weights, const Tile& tile,
                     std::span<const Target> targets, float scale) {
  std::array<float, Tile::kMaxEvents> buffer;
  const std::span<float> logits(buffer.data(), tile.events());
  network.Forward(weights, tile, logits);
  const double loss = ReplaceWithSlopes(logits, targets, scale);
  network.Backward(logits);
  return loss;
}

}  // namespace sparsecore
