// Compiled once for each SIMD target, by fast_kernels.cc. The contracts are in kernels.h.
#if defined(SPARSECORE_ENGINE_KERNELS_ATTENTION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPARSECORE_ENGINE_KERNELS_ATTENTION_INL_H_
#undef SPARSECORE_ENGINE_KERNELS_ATTENTION_INL_H_
#else
#define SPARSECORE_ENGINE_KERNELS_ATTENTION_INL_H_
#endif

#include <cmath>
#include <numbers>

#include "engine/kernels/vector-inl.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sparsecore::HWY_NAMESPACE {

// A vector written at an event's end spills into the next event's columns. Events are taken in
// order, so the next one puts that right.

// One head of one event.
struct HeadWindow {
  size_t head, event, first_row, rows, first_token, tokens;

  float scale() const { return 1 / std::sqrt(static_cast<float>(rows)); }

  template <typename T>
  PanelView<T> Tokens(PanelView<T> panel) const {
    return panel.Rows(first_row, rows).Columns(first_token, tokens);
  }
  template <typename T>
  PanelView<T> Cls(PanelView<T> panel) const {
    return panel.Rows(first_row, rows).Columns(event, 1);
  }
};

template <typename Visit>
HWY_INLINE void ForEachHead(AttentionShape shape, size_t width, const Visit& visit) {
  const size_t rows = width / shape.heads;
  for (size_t event = 0; event + 1 < shape.starts.size(); ++event) {
    const size_t first = shape.starts[event];
    for (size_t head = 0; head < shape.heads; ++head) {
      visit(HeadWindow{head, event, head * rows, rows, first, shape.starts[event + 1] - first});
    }
  }
}

// Room for one event's [tokens x tokens].
class Square {
 public:
  Panel View(size_t tokens) { return {values_.data(), tokens, tokens, kMaxTokens}; }

 private:
  HWY_ALIGN std::array<float, kMaxTokens * kMaxTokens> values_;
};

// e to the power of `x`, which is at most 0, to within 3 parts in 10 million. It is half the work
// of a general one, and attention needs one for each pair of tokens.
HWY_INLINE Vec BoundedExp(Vec x) {
  constexpr float kRounder =
      0x1.8p23F;  // Added to a float, it leaves a whole number in the low bits.
  // Lower values would only make denormals.
  const Vec power = hn::Max(x, Splat(-50)) * Splat(std::numbers::log2e_v<float>);
  const Vec whole = power + Splat(kRounder);
  const Vec fraction = power - (whole - Splat(kRounder));
  Vec series = Splat(1.3276472e-3F);  // A minimax fit to 2^fraction.
  SC_UNROLL for (const float term :
                 {9.6755413e-3F, 5.5507133e-2F, 0.24022120F, 0.69314697F, 1.0F}) {
    series = hn::MulAdd(series, fraction, Splat(term));
  }
  const hn::RebindToUnsigned<Tag> bits;
  return hn::BitCast(kTag, hn::BitCast(bits, series) + hn::ShiftLeft<23>(hn::BitCast(bits, whole)));
}

// PairProducts() for the first kCount columns of `a`.
template <size_t kCount>
HWY_INLINE void SomePairProducts(ConstPanel a, ConstPanel b, float scale, Panel out) {
  for (size_t i = 0; i < b.columns; i += kLanes) {
    std::array<Vec, kCount> sums;
    SC_UNROLL for (size_t j = 0; j < kCount; ++j) sums[j] = Splat(0);
    for (size_t c = 0; c < a.rows; ++c) {
      const Vec x = Read(b[c] + i);
      SC_UNROLL for (size_t j = 0; j < kCount; ++j) {
        sums[j] = hn::MulAdd(Splat(a[c][j]), x, sums[j]);
      }
    }
    SC_UNROLL for (size_t j = 0; j < kCount; ++j) Write(sums[j] * Splat(scale), out[j] + i);
  }
}

// out[j][i] = scale * sum over c of a[c][j] * b[c][i]. `out` is a Square: its rows are rounded up.
// Fewer than eight sums would wait on each other, so a short rest joins the last eight.
HWY_INLINE void PairProducts(ConstPanel a, ConstPanel b, float scale, Panel out) {
  for (size_t j = 0; j < a.columns; j += 8) {
    const size_t left = a.columns - j;
    if (left > 8 && left <= 12) {
      return SomePairProducts<12>(a.Columns(j, 12), b, scale, out.Rows(j, 12));
    }
    SomePairProducts<8>(a.Columns(j, 8), b, scale, out.Rows(j, 8));
  }
}

// out[c][i] = sum over j of a[c][j] * mix[j][i].
HWY_INLINE void MixColumns(ConstPanel a, ConstPanel mix, Panel out) {
  constexpr size_t kAtOnce = 8;
  for (size_t i = 0; i < a.columns; i += kLanes) {
    for (size_t c = 0; c < a.rows; c += kAtOnce) {
      std::array<Vec, kAtOnce> sums;
      SC_UNROLL for (size_t k = 0; k < kAtOnce; ++k) sums[k] = Splat(0);
      for (size_t j = 0; j < a.columns; ++j) {
        const Vec share = Read(mix[j] + i);
        SC_UNROLL for (size_t k = 0; k < kAtOnce; ++k) {
          sums[k] = hn::MulAdd(Splat(a[c + k][j]), share, sums[k]);
        }
      }
      SC_UNROLL for (size_t k = 0; k < kAtOnce; ++k) Write(sums[k], out[c + k] + i);
    }
  }
}

// Vectors run across queries, so the softmax over keys never crosses lanes.
inline void Attend(AttentionShape shape, ConstQkv in, Panel weights, Panel out) {
  Square square;
  ForEachHead(shape, in.keys.rows, [&](const HeadWindow& at) HWY_ATTR {
    const Panel logits = square.View(at.tokens);
    const Panel shares = weights.Rows(at.head * in.keys.columns + at.first_token, at.tokens);
    PairProducts(at.Tokens(in.keys), at.Tokens(in.queries), at.scale(), logits);
    for (size_t query = 0; query < at.tokens; query += kLanes) {
      Vec most = Read(logits[0] + query);
      for (size_t key = 1; key < at.tokens; ++key) most = hn::Max(most, Read(logits[key] + query));
      Vec total = Splat(0);
      for (size_t key = 0; key < at.tokens; ++key) {
        const Vec power = BoundedExp(Read(logits[key] + query) - most);
        Write(power, logits[key] + query);
        total += power;
      }
      const Vec factor = Splat(1) / total;
      for (size_t key = 0; key < at.tokens; ++key) {
        Write(Read(logits[key] + query) * factor, shares[key] + query);
      }
    }
    MixColumns(at.Tokens(in.values), shares, at.Tokens(out));
  });
}

inline void AttendBackward(AttentionShape shape, ConstQkv in, ConstPanel weights, ConstPanel d_out,
                           Qkv d_in) {
  Square first_square;
  Square second_square{};
  ForEachHead(shape, in.keys.rows, [&](const HeadWindow& at) HWY_ATTR {
    const ConstPanel shares =
        weights.Rows(at.head * in.keys.columns + at.first_token, at.tokens).Columns(0, at.tokens);
    const Panel d_logits = first_square.View(at.tokens);
    PairProducts(at.Tokens(in.values), at.Tokens(d_out), at.scale(), d_logits);
    for (size_t query = 0; query < at.tokens; query += kLanes) {
      const Vec mean = SumOverRows(at.tokens, [&](size_t key, Vec sum) HWY_ATTR {
        return hn::MulAdd(Read(shares[key] + query), Read(d_logits[key] + query), sum);
      });
      for (size_t key = 0; key < at.tokens; ++key) {
        float* d = d_logits[key] + query;
        Write(Read(shares[key] + query) * (Read(d) - mean), d);
      }
    }
    MixColumns(at.Tokens(in.keys), d_logits, at.Tokens(d_in.queries));

    const Panel by_query = second_square.View(at.tokens);
    Transpose(d_logits, by_query);
    MixColumns(at.Tokens(in.queries), by_query, at.Tokens(d_in.keys));
    Transpose(shares, by_query);
    MixColumns(at.Tokens(d_out), by_query, at.Tokens(d_in.values));
  });
}

// With one query, vectors run across keys.

// out[j] = scale * sum over c of column[c][0] * a[c][j].
HWY_INLINE void DotWithColumn(ConstPanel column, ConstPanel a, float scale, float* out) {
  for (size_t j = 0; j < a.columns; j += kLanes) {
    const Vec dot = SumOverRows(a.rows, [&](size_t c, Vec sum) HWY_ATTR {
      return hn::MulAdd(Splat(column[c][0]), Read(a[c] + j), sum);
    });
    Write(hn::IfThenElseZero(hn::FirstN(kTag, a.columns - j), dot * Splat(scale)), &out[j]);
  }
}

// In place. What lies past `count` is left as it is.
HWY_INLINE void Softmax(float* row, size_t count) {
  Vec most = Splat(row[0]);
  for (size_t j = 0; j < count; j += kLanes) {
    most = hn::Max(most, hn::IfThenElse(hn::FirstN(kTag, count - j), Read(row + j), most));
  }
  most = hn::MaxOfLanes(kTag, most);
  HWY_ALIGN std::array<float, kMaxTokens> powers;
  Vec total = Splat(0);
  for (size_t j = 0; j < count; j += kLanes) {
    const Vec power =
        hn::IfThenElseZero(hn::FirstN(kTag, count - j), BoundedExp(Read(row + j) - most));
    Write(power, &powers[j]);
    total += power;
  }
  const Vec factor = Splat(1 / Total(total));
  for (size_t j = 0; j < count; j += kLanes) {
    const auto inside = hn::FirstN(kTag, count - j);
    Write(hn::IfThenElse(inside, Read(&powers[j]) * factor, Read(row + j)), row + j);
  }
}

// out[c][0] = sum over j of a[c][j] * mix[j].
HWY_INLINE void MixIntoColumn(ConstPanel a, const float* mix, Panel out) {
  for (size_t c = 0; c < a.rows; c += kBlockHeight) {
    std::array<Vec, kBlockHeight> sums;
    SC_UNROLL for (size_t k = 0; k < kBlockHeight; ++k) sums[k] = Splat(0);
    for (size_t j = 0; j < a.columns; j += kLanes) {
      const auto inside = hn::FirstN(kTag, a.columns - j);
      const Vec share = Read(mix + j);
      SC_UNROLL for (size_t k = 0; k < kBlockHeight; ++k) {
        sums[k] += hn::IfThenElseZero(inside, Read(a[c + k] + j) * share);
      }
    }
    const auto totals = Totals(sums);
    SC_UNROLL for (size_t k = 0; k < kBlockHeight; ++k) out[c + k][0] = totals[k];
  }
}

// out[c][j] = column[c][0] * row[j].
HWY_INLINE void OuterProduct(ConstPanel column, const float* row, Panel out) {
  for (size_t c = 0; c < out.rows; ++c) {
    for (size_t j = 0; j < out.columns; j += kLanes) {
      Write(Splat(column[c][0]) * Read(row + j), out[c] + j);
    }
  }
}

// Each step is a short chain that waits on itself. Taking every head through one step before the
// next lets the processor overlap them.
inline void AttendCls(AttentionShape shape, ConstQkv in, Panel weights, Panel out) {
  const auto shares_of = [=](const HeadWindow& at) { return weights[at.head] + at.first_token; };
  ForEachHead(shape, in.keys.rows, [&](const HeadWindow& at) HWY_ATTR {
    DotWithColumn(at.Cls(in.queries), at.Tokens(in.keys), at.scale(), shares_of(at));
  });
  ForEachHead(shape, in.keys.rows,
              [&](const HeadWindow& at) HWY_ATTR { Softmax(shares_of(at), at.tokens); });
  ForEachHead(shape, in.keys.rows, [&](const HeadWindow& at) HWY_ATTR {
    MixIntoColumn(at.Tokens(in.values), shares_of(at), at.Cls(out));
  });
}

inline void AttendClsBackward(AttentionShape shape, ConstQkv in, ConstPanel weights,
                              ConstPanel d_out, Qkv d_in) {
  HWY_ALIGN std::array<float, kMaxTokens> d_logits;
  ForEachHead(shape, in.keys.rows, [&](const HeadWindow& at) HWY_ATTR {
    const float* shares = weights[at.head] + at.first_token;
    DotWithColumn(at.Cls(d_out), at.Tokens(in.values), at.scale(), d_logits.data());
    float mean = 0;
    for (size_t key = 0; key < at.tokens; ++key) mean += shares[key] * d_logits[key];
    for (size_t key = 0; key < at.tokens; key += kLanes) {
      Write(Read(shares + key) * (Read(&d_logits[key]) - Splat(mean)), &d_logits[key]);
    }
    MixIntoColumn(at.Tokens(in.keys), d_logits.data(), at.Cls(d_in.queries));
    OuterProduct(at.Cls(in.queries), d_logits.data(), at.Tokens(d_in.keys));
    OuterProduct(at.Cls(d_out), shares, at.Tokens(d_in.values));
  });
}

}  // namespace sparsecore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SPARSECORE_ENGINE_KERNELS_ATTENTION_INL_H_
