#include "engine/model/neighbours.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace sparsecore {
namespace {

// Jaccard's.
float Similarity(const Neighbours::Signature& a, const Neighbours::Signature& b) {
  int both = 0;
  int either = 0;
  for (size_t word = 0; word < a.size(); ++word) {
    both += std::popcount(a[word] & b[word]);
    either += std::popcount(a[word] | b[word]);
  }
  return static_cast<float>(both) / static_cast<float>(std::max(either, 1));
}

}  // namespace

Neighbours::Signature Neighbours::Sign(std::span<const PartFeature> features) {
  Signature signature{};
  for (const PartFeature& feature : features) {
    signature[feature.channel / 64 % signature.size()] |= uint64_t{1} << feature.channel % 64;
  }
  return signature;
}

Neighbours::Pull Neighbours::PullOn(const Signature& signature) const {
  constexpr float kLabelLogit = 6;
  constexpr float kUnrelated = 0.5F;  // A similarity.
  // Similarities and logits, rising.
  std::array<std::pair<float, float>, 3> nearest{};
  for (const auto& [set, logit] : {std::pair(&normal, -kLabelLogit), {&attacks, kLabelLogit}}) {
    for (const Signature& other : *set) {
      const float similarity = Similarity(signature, other);
      if (similarity <= nearest[0].first) continue;
      nearest[0] = {similarity, logit};
      std::ranges::sort(nearest);
    }
  }
  Pull pull;
  for (const auto& [similarity, logit] : nearest) {
    const float weight =
        std::max(similarity - kUnrelated, 0.0F) / (1 - kUnrelated) / nearest.size();
    pull.weight += weight;
    pull.logit += weight * logit;
  }
  if (pull.weight > 0) pull.logit /= pull.weight;
  return pull;
}

}  // namespace sparsecore
