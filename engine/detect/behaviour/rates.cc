#include "engine/detect/behaviour/rates.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"

namespace sparsecore {
namespace {

// A long window remembers a flood for hours. It counts only while the shorter ones show that the
// entity is still about as busy.
bool IsStillBusy(const RateSignal& rate, size_t which) {
  constexpr int64_t kSlack = 3;
  const auto& seconds = RateSignal::kWindowSeconds;
  for (size_t shorter = 0; shorter < which && which < seconds.size(); ++shorter) {
    if (kSlack * rate.counts[shorter] * seconds[which] < rate.counts[which] * seconds[shorter]) {
      return false;
    }
  }
  return true;
}

Remark DescribeRate(const RateSignal& rate, size_t which, float usual, bool own,
                    const Narrator& narrator) {
  const auto [name, value] = narrator.EntityAt(rate.first);
  std::string who(value);
  if (rate.second != RateSignal::kNone) {
    absl::StrAppend(&who, " and ", narrator.EntityAt(rate.second).value);
  }
  constexpr uint32_t kMostCountable = 300;
  const bool distinct = which >= RateSignal::kPartners;
  const absl::string_view what = !distinct                     ? "such events"
                                 : which == RateSignal::kPorts ? "different ports"
                                                               : "different partners";
  return {std::string(name), std::string(value),
          absl::StrFormat(
              "%s%d %s for %s in %s, %s at most %.0f",
              !distinct                             ? ""
              : rate.counts[which] > kMostCountable ? "at least "
                                                    : "about ",
              rate.counts[which], what, who,
              Lasting(static_cast<double>(RateSignal::kWindowSeconds[distinct ? 1 : which])),
              own ? "usually" : "where its peers have", usual),
          /*is_about_history=*/true};
}

// One count of one entity, against what is usual for it or its peers.
class RateCheck {
 public:
  static constexpr float kLeastCount = 12;

  RateCheck(const RateProfile& profile, const RateSignal& rate) : rate_(rate) {
    constexpr float kMostGrowth = 4;
    auto found = profile.own.find(rate.key);
    is_own_ = found != profile.own.end();
    if (!is_own_ && (found = profile.peers.find(rate.family)) == profile.peers.end()) return;
    usual_ = &found->second;
    growth_ = std::clamp(rate.followed / std::max(usual_->mean, 1.0F), 1.0F, kMostGrowth);
  }

  bool is_known() const { return usual_ != nullptr; }
  bool is_own() const { return is_own_; }
  float Usual(size_t which) const { return growth_ * static_cast<float>(usual_->peaks[which]); }
  // How many times its usual peak the count is, and at least 1.
  float Surge(size_t which) const {
    return is_known()
               ? std::max(static_cast<float>(rate_.counts[which]) / std::max(Usual(which), 1.0F),
                          1.0F)
               : 1;
  }
  float Excess(size_t which, float slack = 1) const {
    constexpr float kMargin = 2;
    return IsStillBusy(rate_, which) ? static_cast<float>(rate_.counts[which]) /
                                           (slack * (kLeastCount + kMargin * Usual(which)))
                                     : 0;
  }

 private:
  const RateSignal& rate_;
  const RateProfile::Usual* usual_ = nullptr;
  bool is_own_ = false;
  float growth_ = 1;
};

// Whether the entity is busy because of others, as a flooded server is when a usual client calls.
bool IsBystander(const RateProfile& profile, const RateSignal& rate, const RateSignal& pair) {
  constexpr uint64_t kSlack = 4;
  if (pair.second == RateSignal::kNone || &rate == &pair) return false;
  if (const RateCheck check(profile, pair);
      check.is_own() && check.Surge(1) == 1 &&
      rate.counts[RateSignal::kPorts] < RateCheck::kLeastCount) {
    return true;
  }
  return kSlack * pair.counts[1] * std::max(rate.counts[RateSignal::kPartners], 1U) <
         rate.counts[1];
}

// Whether a user, an address or a source can be held to account for it.
bool HasCulprit(const RateSignal& rate, const Outline& outline) {
  return rate.first == RateSignal::kSource ||
         (rate.first < outline.entities.size() &&
          outline.entities[rate.first].role != EntityRole::kOther);
}

// The whole activity is judged only if there is no one in it.
std::span<const RateSignal> Judged(std::span<const RateSignal> rates) {
  return rates.subspan(rates.size() > 1 ? 1 : 0);
}

}  // namespace

std::optional<Gauge> BusiestCount(const Profile& profile, const Signals& signals) {
  std::optional<Gauge> gauge;
  float most = 0;
  for (const RateSignal& rate : Judged(signals.rates)) {
    const RateCheck check(profile.rates, rate);
    for (size_t which = 0; check.is_known() && which < RateSignal::kCounts; ++which) {
      if (check.Excess(which) <= most) continue;
      most = check.Excess(which);
      gauge = Gauge{.is_count = true,
                    .key = rate.key,
                    .index = which,
                    .value = static_cast<float>(rate.counts[which]),
                    .usual_high = check.Usual(which)};
    }
  }
  return gauge;
}

void JudgeRates(const Profile& profile, Judgement& judgement) {
  constexpr uint64_t kSmallPart = 20;
  const std::vector<RateSignal>& rates = judgement.signals.rates;
  for (const RateSignal& rate : Judged(rates)) {
    if (static_cast<float>(std::ranges::max(rate.counts)) < RateCheck::kLeastCount) continue;
    const RateCheck check(profile.rates, rate);
    if (!check.is_known()) continue;
    float most = 0;
    size_t which = 0;
    bool is_flood = false;  // It shows within a minute, or in the partners or ports.
    for (size_t i = 0; i < RateSignal::kCounts; ++i) {
      if (check.Excess(i) < std::max(most, 1.0F)) continue;
      // When everyone is busy, as in a batch job, a small part of that is no more to blame than the
      // rest.
      const size_t window = i < RateSignal::kPartners ? i : 1;
      const bool is_small = kSmallPart * rate.counts[window] < rates[0].counts[window];
      const float excess =
          check.Excess(i, is_small ? RateCheck(profile.rates, rates[0]).Surge(window) : 1);
      is_flood = is_flood || (excess >= 1 && (i == 0 || i >= RateSignal::kPartners));
      if (excess > most) std::tie(most, which) = std::pair(excess, i);
    }
    if (most < 1 || IsBystander(profile.rates, rate, rates.back())) continue;

    if (!(is_flood && HasCulprit(rate, judgement.outline)) &&
        !rate.StandsForAStorm(which < RateSignal::kPartners ? which : 1)) {
      judgement.is_in_storm = true;
      continue;
    }
    // A flood shows in several of an event's entities. They share a cause, so that it is one burst.
    judgement.Note(Check::kRate, most, rates.back().key, [&](const Narrator& narrator) {
      return DescribeRate(rate, which, check.Usual(which), check.is_own(), narrator);
    });
    judgement.anomalies.back().names_no_one = !is_flood && !HasCulprit(rate, judgement.outline);
  }
}

}  // namespace sparsecore
