#include "trainer/data/sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "trainer/data/selection.h"

namespace sparsecore {

Sampler::Sampler(const Selection& examples, uint64_t seed) : random_(seed) {
  auto groups = GroupByAttack(examples);
  double attacks = 0;
  double roots = 0;
  for (const auto& [name, group] : groups) {
    if (name.empty()) continue;
    attacks += static_cast<double>(group.size());
    roots += std::sqrt(group.size());
  }
  const double attack_share =
      std::clamp(attacks / static_cast<double>(examples.size()), kLeastShare, 1 - kLeastShare);
  double total = 0;
  for (auto& [name, group] : groups) {
    total += name.empty() ? 1 - attack_share : attack_share * std::sqrt(group.size()) / roots;
    decks_.push_back({.cards = std::move(group), .share_end = total});
  }
}

const Example& Sampler::Next() {
  const double draw = random_.Uniform(0, decks_.back().share_end);
  Deck& deck = *std::ranges::lower_bound(decks_, draw, {}, &Deck::share_end);
  const size_t position = deck.dealt++ % deck.cards.size();
  if (position == 0) random_.Shuffle(deck.cards);
  return *deck.cards[position];
}

}  // namespace sparsecore
