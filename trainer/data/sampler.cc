#include "trainer/data/sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "trainer/data/selection.h"

namespace sparsecore {

Sampler::Sampler(std::span<const Selection> kinds, uint64_t seed) : random_(seed) {
  constexpr double kMostBoost = 4;  // Or a handful of stray events would be learnt by heart.
  const auto largest =
      static_cast<double>(std::ranges::max_element(kinds, {}, &Selection::size)->size());
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    const auto count = static_cast<double>(kinds[kind].size());
    if (count == 0) continue;
    AddKind(kinds[kind], kind, std::min(std::sqrt(count * largest), kMostBoost * count));
  }

  // Kinds that have no attacks must not thin out those of the others.
  double attacks = 0;
  double normal = 0;
  for (const Deck& deck : decks_) (deck.cards[0]->is_attack() ? attacks : normal) += deck.share;
  const double wanted = std::max(attacks, normal * kLeastShare / (1 - kLeastShare));
  double total = 0;
  for (Deck& deck : decks_) {
    total += deck.cards[0]->is_attack() ? deck.share * wanted / attacks : deck.share;
    deck.share_end = total;
  }
}

void Sampler::AddKind(const Selection& examples, size_t kind, double share) {
  auto groups = GroupByAttack(examples);
  double attacks = 0;
  double roots = 0;
  for (const auto& [name, group] : groups) {
    if (name.empty()) continue;
    attacks += static_cast<double>(group.size());
    roots += std::sqrt(group.size());
  }
  double attack_share = attacks / static_cast<double>(examples.size());
  if (attacks > 0 && groups.contains("")) {
    attack_share = std::clamp(attack_share, kLeastShare, 1 - kLeastShare);
  }
  for (auto& [name, group] : groups) {
    const double part =
        name.empty() ? 1 - attack_share : attack_share * std::sqrt(group.size()) / roots;
    decks_.push_back({.cards = std::move(group), .kind = kind, .share = share * part});
  }
}

Sampler::Draw Sampler::Next() {
  const double draw = random_.Uniform(0, decks_.back().share_end);
  Deck& deck = *std::ranges::lower_bound(decks_, draw, {}, &Deck::share_end);
  const size_t position = deck.dealt++ % deck.cards.size();
  if (position == 0) random_.Shuffle(deck.cards);
  return {deck.cards[position], deck.kind};
}

}  // namespace sparsecore
