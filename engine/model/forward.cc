#include "engine/model/forward.h"

#include <array>

namespace sparsecore {
namespace {

class ForwardPass {
 public:
  ForwardPass(const Kernels& kernels, const Weights& weights, const Tile& tile,
              Activations& activations, const Int8Matrices& int8)
      : kernels_(kernels),
        weights_(weights),
        int8_(int8),
        shape_(weights.shape),
        tile_(tile),
        arena_(activations) {}

  void Run(std::span<float> logits) {
    if (arena_.layers.size() < shape_.layers) arena_.layers.resize(shape_.layers);
    const size_t last = shape_.layers - 1;
    const Panel sums = arena_.token_sums.Resize(tile_.tokens(), shape_.embedding_width);
    kernels_.embed(tile_, weights_.embedding, sums);
    const Panel cls_stream = arena_.cls_stream.Resize(shape_.width, tile_.events());
    const Panel cls_mixed = arena_.cls_mixed.Resize(shape_.width, tile_.events());

    for (size_t first = 0; first < tile_.events(); first += events()) {
      StartRunAt(first);
      const Panel stream = Project(sums.Rows(tile_.starts[first], tokens()));
      for (size_t layer = 0; layer < last; ++layer) {
        MixAndFeedForward(layer, Attend(layer, stream), stream);
      }
      AttendCls(last, stream, cls_mixed.Columns(first, events()));
      PickCls(stream, cls_stream.Columns(first, events()));
    }
    MixAndFeedForward(last, cls_mixed, cls_stream);
    Head(cls_stream, logits);
  }

 private:
  // A run is as many events as go through the encoder together with their activations in cache.
  void StartRunAt(size_t first) {
    constexpr size_t kStreamValues = 6144;
    const size_t most_tokens =
        arena_.keep_layers ? tile_.tokens() : std::max(kStreamValues / shape_.width, kMaxTokens);
    size_t count = 0;
    do {
      ++count;
      starts_[count] = tile_.starts[first + count] - tile_.starts[first];
    } while (first + count < tile_.events() &&
             tile_.starts[first + count + 1] - tile_.starts[first] <= most_tokens);
    run_ = {shape_.heads, std::span(starts_).first(count + 1)};
  }
  size_t events() const { return run_.starts.size() - 1; }
  size_t tokens() const { return run_.starts.back(); }

  LayerActivations& KeptOf(size_t layer) { return arena_.layers[arena_.keep_layers ? layer : 0]; }

  Panel Project(ConstPanel sums) {
    const Panel stream = arena_.stream.Resize(shape_.width, tokens());
    if (shape_.projects()) {
      const Panel embedded = arena_.embedded.Resize(shape_.embedding_width, tokens());
      kernels_.transpose(sums, embedded);
      Multiply(Shape::kProjection, embedded, Epilogue::kStore, stream);
    } else {
      kernels_.transpose(sums, stream);
    }
    return stream;
  }

  ConstPanel Attend(size_t layer, ConstPanel stream) {
    LayerActivations& kept = KeptOf(layer);
    const Panel qkv = kept.qkv.Resize(3 * shape_.width, tokens());
    Multiply(shape_.IndexOf(layer, Product::kQkv), Normalise(stream, kept.attention_input),
             Epilogue::kStore, qkv);
    const Panel mixed = kept.mixed.Resize(shape_.width, tokens());
    kernels_.attend(run_, SplitQkv(kept.qkv.view()),
                    kept.attention.Resize(shape_.heads * tokens(), kMaxTokens), mixed);
    return mixed;
  }

  void AttendCls(size_t layer, ConstPanel stream, Panel mixed) {
    LayerActivations& kept = KeptOf(layer);
    const ConstPanel input = Normalise(stream, kept.attention_input);
    const size_t matrix = shape_.IndexOf(layer, Product::kQkv);
    const Panel qkv = kept.qkv.Resize(3 * shape_.width, tokens());
    Multiply(matrix, input, Epilogue::kStore, qkv.Rows(shape_.width, 2 * shape_.width),
             /*first_output=*/shape_.width);
    const Panel cls_input = arena_.cls_input.Resize(shape_.width, events());
    PickCls(input, cls_input);
    const Panel queries = arena_.cls_queries.Resize(shape_.width, events());
    Multiply(matrix, cls_input, Epilogue::kStore, queries);

    ConstQkv parts = SplitQkv(kept.qkv.view());
    parts.queries = queries;
    kernels_.attend_cls(run_, parts, kept.attention.Resize(shape_.heads, tokens()), mixed);
  }

  void MixAndFeedForward(size_t layer, ConstPanel mixed, Panel stream) {
    LayerActivations& kept = KeptOf(layer);
    Multiply(shape_.IndexOf(layer, Product::kMix), mixed, Epilogue::kResidual, stream);
    const Panel hidden = kept.hidden.ResizeTight(shape_.feed_forward, stream.columns);
    Multiply(shape_.IndexOf(layer, Product::kExpand), Normalise(stream, kept.feed_forward_input),
             Epilogue::kRelu, hidden);
    Multiply(shape_.IndexOf(layer, Product::kContract), hidden, Epilogue::kResidual, stream);
  }

  void Head(ConstPanel stream, std::span<float> logits) {
    const Panel hidden = arena_.head_hidden.Resize(shape_.head_width, tile_.events());
    Multiply(shape_.head_index(), Normalise(stream, arena_.head_input), Epilogue::kRelu, hidden);
    std::array<float, Tile::kMaxEvents> sums;
    sums.fill(weights_.readout.back());
    for (size_t c = 0; c < hidden.rows; ++c) {
      // A whole row, however few the events, so that the compiler makes vectors of it.
      static_assert(Tile::kMaxEvents <= kMaxLanes);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += weights_.readout[c] * hidden[c][i];
    }
    std::copy_n(sums.begin(), hidden.columns, logits.begin());
  }

  // Computes as many of the matrix's outputs as `out` has rows.
  void Multiply(size_t index, ConstPanel in, Epilogue epilogue, Panel out,
                size_t first_output = 0) const {
    const size_t first_band = first_output / kBlockHeight;
    const size_t bands = out.rows / kBlockHeight;
    if (index < int8_.size() && int8_[index]) {
      return kernels_.int8_product(int8_[index]->View(first_band, bands), in, epilogue,
                                   arena_.rounded.ResizeTight(in.rows, kMaxLanes).data, out);
    }
    const BlockMatrix& matrix = weights_.matrices[index];
    const auto product = matrix.dense() ? kernels_.dense_product : kernels_.sparse_product;
    product(matrix.View(first_band, bands), in, epilogue, out);
  }

  ConstPanel Normalise(ConstPanel in, Normalised& out) const {
    kernels_.normalise(in, out.values.ResizeTight(in.rows, in.columns),
                       out.scale.Resize(1, in.columns));
    return out.values.view();
  }

  void PickCls(ConstPanel by_token, Panel by_event) const {
    for (size_t event = 0; event < events(); ++event) {
      const float* from = by_token.data + starts_[event];
      for (size_t c = 0; c < by_event.rows; ++c) by_event[c][event] = from[c * by_token.stride];
    }
  }

  const Kernels& kernels_;
  const Weights& weights_;
  const Int8Matrices& int8_;
  const Shape& shape_;
  const Tile& tile_;
  Activations& arena_;
  std::array<uint32_t, Tile::kMaxEvents + 1> starts_{};
  AttentionShape run_;  // Over starts_.
};

}  // namespace

void Forward(const Kernels& kernels, const Weights& weights, const Tile& tile,
             Activations& activations, std::span<float> logits, const Int8Matrices& int8) {
  ForwardPass(kernels, weights, tile, activations, int8).Run(logits);
}

}  // namespace sparsecore
