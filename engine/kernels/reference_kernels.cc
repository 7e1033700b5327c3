#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/kernels/kernels.h"
#include "engine/tensor/embedding_table.h"

namespace sparsecore {
namespace reference {
namespace {

void Zero(Panel panel) {
  for (size_t row = 0; row < panel.rows; ++row) std::fill_n(panel[row], panel.columns, 0.0F);
}

void Embed(const Tile& tile, const EmbeddingTable& table, Panel out) {
  const GatheredTile gathered = ConditionalGather(tile, table);
  Zero(out);
  for (size_t i = 0; i < gathered.slots.size(); ++i) {
    for (size_t c = 0; c < table.width; ++c) {
      out[i / gathered.per_token][c] += gathered.values[i] * table.row(gathered.slots[i])[c];
    }
  }
}

void EmbedBackward(std::span<const Triplet> triplets, ConstPanel d_out, EmbeddingTable& d_table) {
  for (const Triplet& triplet : triplets) {
    const uint32_t slot = d_table.slots[triplet.channel];
    if (slot == EmbeddingTable::kPruned) continue;
    for (size_t c = 0; c < d_table.width; ++c) {
      d_table.row(slot)[c] += triplet.value * d_out[triplet.token][c];
    }
  }
}

void Transpose(ConstPanel in, Panel out) {
  for (size_t row = 0; row < in.rows; ++row) {
    for (size_t column = 0; column < in.columns; ++column) out[column][row] = in[row][column];
  }
}

// Calls visit(input, weight) for each live weight of an output.
template <typename T, typename Visit>
void ForEachWeight(BandsView<T> weights, size_t output, const Visit& visit) {
  const size_t band = output / kBlockHeight;
  for (size_t block = weights.starts[band]; block < weights.starts[band + 1]; ++block) {
    visit(weights.block_inputs[block],
          weights.values[block * kBlockHeight + output % kBlockHeight]);
  }
}

void Finish(float sum, Epilogue epilogue, float& out) {
  if (epilogue == Epilogue::kRelu) sum = std::max(sum, 0.0F);
  out = epilogue == Epilogue::kResidual ? sum + out : sum;
}

void Product(ConstBands weights, ConstPanel in, Epilogue epilogue, Panel out) {
  for (size_t output = 0; output < out.rows; ++output) {
    for (size_t t = 0; t < in.columns; ++t) {
      float sum = weights.bias[output];
      ForEachWeight(weights, output, [&](size_t input, float w) { sum += w * in[input][t]; });
      Finish(sum, epilogue, out[output][t]);
    }
  }
}

void Int8Product(Int8Bands weights, ConstPanel in, Epilogue epilogue, float* scratch, Panel out) {
  for (size_t t = 0; t < in.columns; ++t) {
    for (size_t input = 0; input < in.rows; ++input) scratch[input] = in[input][t];
    const auto [least, most] = std::ranges::minmax(std::span(scratch, in.rows));
    const float span = std::max(most - least, kLeastInt8Span);
    for (float& x : std::span(scratch, in.rows)) x = std::rint((x - least) * (255 / span));
    for (size_t output = 0; output < out.rows; ++output) {
      const size_t band = output / kBlockHeight;
      double whole = 0;
      for (size_t at = weights.starts[band]; at < weights.starts[band + 1]; ++at) {
        const Int8Group& group = weights.groups[at];
        for (size_t i = 0; i < Int8Group::kBlocks; ++i) {
          whole += scratch[group.inputs[i]] *
                   static_cast<float>(group.weights[output % kBlockHeight][i]);
        }
      }
      const auto [scale, weight_sum, bias] = weights.outputs[output];
      const float sum = std::fma(static_cast<float>(whole), span / 255, least * weight_sum);
      Finish(std::fma(sum, scale, bias), epilogue, out[output][t]);
    }
  }
}

void ProductBackwardInput(ConstBands weights, ConstPanel d_out, Panel d_in) {
  for (size_t output = 0; output < d_out.rows; ++output) {
    ForEachWeight(weights, output, [&](size_t input, float w) {
      for (size_t t = 0; t < d_out.columns; ++t) d_in[input][t] += w * d_out[output][t];
    });
  }
}

void ProductBackwardWeights(ConstPanel in, ConstPanel d_out, Bands d_weights) {
  for (size_t output = 0; output < d_out.rows; ++output) {
    const float* slopes = d_out[output];
    bool any = false;
    ForEachWeight(d_weights, output, [&](size_t input, float& d_weight) {
      d_weight += std::inner_product(slopes, slopes + in.columns, in[input], 0.0F);
      any = true;
    });
    if (any) d_weights.bias[output] += std::accumulate(slopes, slopes + in.columns, 0.0F);
  }
}

void ReluBackward(ConstPanel out, Panel d_out) {
  for (size_t row = 0; row < out.rows; ++row) {
    for (size_t t = 0; t < out.columns; ++t) {
      if (out[row][t] <= 0) d_out[row][t] = 0;
    }
  }
}

void Normalise(ConstPanel in, Panel out, Panel scale) {
  const auto rows = static_cast<float>(in.rows);
  for (size_t t = 0; t < in.columns; ++t) {
    float mean = 0;
    for (size_t c = 0; c < in.rows; ++c) mean += in[c][t] / rows;
    float variance = 0;
    for (size_t c = 0; c < in.rows; ++c) variance += (in[c][t] - mean) * (in[c][t] - mean) / rows;
    scale[0][t] = 1 / std::sqrt(variance + kNormEpsilon);
    for (size_t c = 0; c < in.rows; ++c) out[c][t] = (in[c][t] - mean) * scale[0][t];
  }
}

void NormaliseBackward(ConstPanel out, ConstPanel scale, ConstPanel d_out, Panel d_in) {
  const auto rows = static_cast<float>(out.rows);
  for (size_t t = 0; t < out.columns; ++t) {
    float mean = 0;
    float along = 0;
    for (size_t c = 0; c < out.rows; ++c) {
      mean += d_out[c][t] / rows;
      along += d_out[c][t] * out[c][t] / rows;
    }
    for (size_t c = 0; c < out.rows; ++c) {
      d_in[c][t] += (d_out[c][t] - mean - out[c][t] * along) * scale[0][t];
    }
  }
}

// One token asking one head: rows [first_row, end_row) of the keys [first_key, end_key).
struct Query {
  size_t head, first_row, end_row, first_key, end_key;
  size_t column;  // Of the query and of the output.

  float scale() const { return 1 / std::sqrt(static_cast<float>(end_row - first_row)); }

  float Dot(ConstPanel by_query, ConstPanel by_key, size_t key) const {
    float sum = 0;
    for (size_t c = first_row; c < end_row; ++c) sum += by_query[c][column] * by_key[c][key];
    return sum;
  }

  template <bool kClsOnly, typename T>
  T& Weight(PanelView<T> weights, size_t tokens, size_t key) const {
    return kClsOnly ? weights[head][key] : weights[head * tokens + key][column - first_key];
  }
};

std::vector<Query> Queries(AttentionShape shape, size_t width, bool cls_only) {
  const size_t rows = width / shape.heads;
  std::vector<Query> queries;
  for (size_t event = 0; event + 1 < shape.starts.size(); ++event) {
    const size_t first = shape.starts[event];
    const size_t end = shape.starts[event + 1];
    for (size_t token = first; token < (cls_only ? first + 1 : end); ++token) {
      for (size_t head = 0; head < shape.heads; ++head) {
        queries.push_back(
            {head, head * rows, (head + 1) * rows, first, end, cls_only ? event : token});
      }
    }
  }
  return queries;
}

template <bool kClsOnly>
void Attend(AttentionShape shape, ConstQkv in, Panel weights, Panel out) {
  Zero(out);
  for (const Query& q : Queries(shape, in.keys.rows, kClsOnly)) {
    const auto power = [&](size_t key) {
      return std::exp(static_cast<double>(q.scale() * q.Dot(in.queries, in.keys, key)));
    };
    double total = 0;
    for (size_t key = q.first_key; key < q.end_key; ++key) total += power(key);
    for (size_t key = q.first_key; key < q.end_key; ++key) {
      const auto share = static_cast<float>(power(key) / total);
      q.Weight<kClsOnly>(weights, in.keys.columns, key) = share;
      for (size_t c = q.first_row; c < q.end_row; ++c) {
        out[c][q.column] += share * in.values[c][key];
      }
    }
  }
}

template <bool kClsOnly>
void AttendBackward(AttentionShape shape, ConstQkv in, ConstPanel weights, ConstPanel d_out,
                    Qkv d_in) {
  for (const Panel& panel : {d_in.queries, d_in.keys, d_in.values}) Zero(panel);
  for (const Query& q : Queries(shape, in.keys.rows, kClsOnly)) {
    const auto share = [&](size_t key) {
      return q.Weight<kClsOnly>(weights, in.keys.columns, key);
    };
    float mean = 0;
    for (size_t key = q.first_key; key < q.end_key; ++key) {
      mean += share(key) * q.Dot(d_out, in.values, key);
    }
    for (size_t key = q.first_key; key < q.end_key; ++key) {
      const float d_logit = q.scale() * share(key) * (q.Dot(d_out, in.values, key) - mean);
      for (size_t c = q.first_row; c < q.end_row; ++c) {
        d_in.queries[c][q.column] += d_logit * in.keys[c][key];
        d_in.keys[c][key] += d_logit * in.queries[c][q.column];
        d_in.values[c][key] += share(key) * d_out[c][q.column];
      }
    }
  }
}

void Adam(const AdamStep& step, std::span<float> gradient, float* mean, float* variance,
          float* weights) {
  for (size_t i = 0; i < gradient.size(); ++i) {
    const float g = std::exchange(gradient[i], 0.0F);
    mean[i] = step.mean_decay * mean[i] + (1 - step.mean_decay) * g;
    variance[i] = step.variance_decay * variance[i] + (1 - step.variance_decay) * g * g;
    weights[i] =
        weights[i] * step.shrink - step.rate * mean[i] / (std::sqrt(variance[i]) + step.epsilon);
  }
}

void PackedAdam(const AdamStep& step, std::span<float> gradient, float* moments, float* weights) {
  for (size_t i = 0; i < gradient.size(); ++i) {
    auto [mean, variance] = UnpackMoments(moments[i]);
    Adam(step, gradient.subspan(i, 1), &mean, &variance, weights + i);
    moments[i] = PackMoments(mean, variance);
  }
}

}  // namespace
}  // namespace reference

const Kernels& ReferenceKernels() {
  static constexpr Kernels kKernels = {
      .embed = reference::Embed,
      .embed_backward = reference::EmbedBackward,
      .transpose = reference::Transpose,
      .sparse_product = reference::Product,
      .dense_product = reference::Product,
      .int8_product = reference::Int8Product,
      .product_backward_input = reference::ProductBackwardInput,
      .product_backward_weights = reference::ProductBackwardWeights,
      .relu_backward = reference::ReluBackward,
      .normalise = reference::Normalise,
      .normalise_backward = reference::NormaliseBackward,
      .attend = reference::Attend<false>,
      .attend_backward = reference::AttendBackward<false>,
      .attend_cls = reference::Attend<true>,
      .attend_cls_backward = reference::AttendBackward<true>,
      .adam = reference::Adam,
      .packed_adam = reference::PackedAdam,
  };
  return kKernels;
}

}  // namespace sparsecore
