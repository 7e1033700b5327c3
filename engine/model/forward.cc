#include "engine/model/forward.h"

namespace sparsecore {
namespace {

class ForwardPass {
 public:
  ForwardPass(const Kernels& kernels, const Weights& weights, const Tile& tile,
              Activations& activations)
      : kernels_(kernels),
        weights_(weights),
        shape_(weights.shape),
        tile_(tile),
        arena_(activations) {}

  void Run(std::span<float> logits) {
    if (arena_.layers.size() < shape_.layers) arena_.layers.resize(shape_.layers);
    Panel stream = Embed();
    for (size_t layer = 0; layer < shape_.layers; ++layer) {
      LayerActivations& kept = arena_.layers[arena_.keep_layers ? layer : 0];
      const ConstPanel input = Normalise(stream, kept.attention_input);
      const bool last = layer + 1 == shape_.layers;
      const ConstPanel mixed = last ? AttendCls(layer, input, kept) : Attend(layer, input, kept);
      if (last) stream = PickCls(stream, arena_.cls_stream);
      Multiply(shape_.IndexOf(layer, Product::kMix), mixed, Epilogue::kResidual, stream);

      const Panel hidden = kept.hidden.Resize(shape_.feed_forward, stream.columns);
      Multiply(shape_.IndexOf(layer, Product::kExpand), Normalise(stream, kept.feed_forward_input),
               Epilogue::kRelu, hidden);
      Multiply(shape_.IndexOf(layer, Product::kContract), hidden, Epilogue::kResidual, stream);
    }
    Head(stream, logits);
  }

 private:
  Panel Embed() {
    const Panel sums = arena_.token_sums.Resize(tile_.tokens(), shape_.embedding_width);
    kernels_.embed(tile_, weights_.embedding, sums);
    const Panel stream = arena_.stream.Resize(shape_.width, tile_.tokens());
    if (shape_.projects()) {
      const Panel embedded = arena_.embedded.Resize(shape_.embedding_width, tile_.tokens());
      kernels_.transpose(sums, embedded);
      Multiply(Shape::kProjection, embedded, Epilogue::kStore, stream);
    } else {
      kernels_.transpose(sums, stream);
    }
    return stream;
  }

  ConstPanel Attend(size_t layer, ConstPanel input, LayerActivations& kept) {
    const Panel qkv = kept.qkv.Resize(3 * shape_.width, tile_.tokens());
    Multiply(shape_.IndexOf(layer, Product::kQkv), input, Epilogue::kStore, qkv);
    const Panel mixed = kept.mixed.Resize(shape_.width, tile_.tokens());
    kernels_.attend({shape_.heads, tile_.starts}, SplitQkv(kept.qkv.view()),
                    kept.attention.Resize(shape_.heads * tile_.tokens(), kMaxTokens), mixed);
    return mixed;
  }

  ConstPanel AttendCls(size_t layer, ConstPanel input, LayerActivations& kept) {
    const size_t matrix = shape_.IndexOf(layer, Product::kQkv);
    const Panel qkv = kept.qkv.Resize(3 * shape_.width, tile_.tokens());
    Multiply(matrix, input, Epilogue::kStore, qkv.Rows(shape_.width, 2 * shape_.width),
             /*first_output=*/shape_.width);
    const Panel queries = arena_.cls_queries.Resize(shape_.width, tile_.events());
    Multiply(matrix, PickCls(input, arena_.cls_input), Epilogue::kStore, queries);

    ConstQkv parts = SplitQkv(kept.qkv.view());
    parts.queries = queries;
    const Panel mixed = kept.mixed.Resize(shape_.width, tile_.events());
    kernels_.attend_cls({shape_.heads, tile_.starts}, parts,
                        kept.attention.Resize(shape_.heads, tile_.tokens()), mixed);
    return mixed;
  }

  void Head(ConstPanel stream, std::span<float> logits) {
    const Panel hidden = arena_.head_hidden.Resize(shape_.head_width, tile_.events());
    Multiply(shape_.head_index(), Normalise(stream, arena_.head_input), Epilogue::kRelu, hidden);
    for (size_t event = 0; event < hidden.columns; ++event) {
      float logit = weights_.readout.back();
      for (size_t c = 0; c < hidden.rows; ++c) logit += weights_.readout[c] * hidden[c][event];
      logits[event] = logit;
    }
  }

  // Computes as many of the matrix's outputs as `out` has rows.
  void Multiply(size_t index, ConstPanel in, Epilogue epilogue, Panel out,
                size_t first_output = 0) const {
    const BlockMatrix& matrix = weights_.matrices[index];
    const auto product = matrix.dense() ? kernels_.dense_product : kernels_.sparse_product;
    product(matrix.View(first_output / kBlockHeight, out.rows / kBlockHeight), in, epilogue, out);
  }

  ConstPanel Normalise(ConstPanel in, Normalised& out) const {
    kernels_.normalise(in, out.values.Resize(in.rows, in.columns), out.scale.Resize(1, in.columns));
    return out.values.view();
  }

  Panel PickCls(ConstPanel tokens, PanelBuffer& buffer) const {
    const Panel picked = buffer.Resize(tokens.rows, tile_.events());
    for (size_t c = 0; c < picked.rows; ++c) {
      for (size_t event = 0; event < picked.columns; ++event) {
        picked[c][event] = tokens[c][tile_.starts[event]];
      }
    }
    return picked;
  }

  const Kernels& kernels_;
  const Weights& weights_;
  const Shape& shape_;
  const Tile& tile_;
  Activations& arena_;
};

}  // namespace

void Forward(const Kernels& kernels, const Weights& weights, const Tile& tile,
             Activations& activations, std::span<float> logits) {
  ForwardPass(kernels, weights, tile, activations).Run(logits);
}

}  // namespace sparsecore
