#include "server/scoring/source_watch.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "engine/base/hash.h"
#include "server/base/metric_page.h"
#include "server/base/text.h"

namespace sparsecore {
namespace {

constexpr size_t kWatchSlots = 16'384;
constexpr absl::Duration kPauseHalfLife = absl::Hours(7 * 24);

// No two sources may have one label, so a name that is changed is followed by its hash.
std::string SourceLabel(absl::string_view source, uint64_t hash) {
  constexpr size_t kMaxBytes = 80;
  std::string label = Printable(source.substr(0, kMaxBytes));
  if (label != source || absl::StrContains(label, '~')) {
    absl::StrAppendFormat(&label, "~%016x", hash);
  }
  return label;
}

}  // namespace

void SourceWatch::Rhythm::Hear(int64_t tick, double half_life) {
  const int64_t pause = tick - last;
  if (pause <= 0) return;  // Workers may be a moment out of step.
  last = tick;
  hearings = std::min(hearings + 1, kHearings);
  const auto fading = static_cast<float>(std::exp2(-static_cast<double>(pause) / half_life));
  pauses = {pauses[0] * fading, std::max(pauses[1] * fading, static_cast<float>(pause))};
  if (pauses[1] > pauses[0]) std::swap(pauses[0], pauses[1]);
}

SourceWatch::SourceWatch(const SourceWatchOptions& options)
    : options_(options),
      tick_millis_(std::max<int64_t>(absl::ToInt64Milliseconds(options.silent_after / kTicks), 1)),
      half_life_(absl::FDivDuration(kPauseHalfLife, Length(1))),
      just_heard_(kWatchSlots),
      candidates_(kWatchSlots) {}

absl::Duration SourceWatch::Limit(const Rhythm& rhythm) const {
  return std::max(options_.silent_after, kHearings * Length(rhythm.pauses[1]));
}

bool SourceWatch::IsForgotten(const Rhythm& rhythm, int64_t tick) const {
  return Length(static_cast<double>(tick - rhythm.last)) > Limit(rhythm) + options_.forget_after;
}

void SourceWatch::Hear(absl::string_view source, absl::Time now) {
  if (source.empty() || options_.max_known == 0) return;
  const uint64_t key = HashBytes(source);
  const uint64_t hearing = Combine(key, TickOf(now));
  std::atomic<uint64_t>& heard = just_heard_[key % kWatchSlots];
  if (heard.load(std::memory_order_relaxed) == hearing) return;
  heard.store(hearing, std::memory_order_relaxed);

  const int64_t tick = TickOf(options_.steady_clock());
  const MutexLock lock(mutex_);
  if (const auto found = known_.find(key); found != known_.end()) {
    if (!IsForgotten(found->second.rhythm, tick)) {
      return found->second.rhythm.Hear(tick, half_life_);
    }
    known_.erase(found);
  }
  Rhythm& rhythm = Candidate(key, tick);
  rhythm.Hear(tick, half_life_);
  if (rhythm.hearings < kHearings || tick - rhythm.first < kTicks / 2) return;
  if (known_.size() == options_.max_known) Sweep(tick);
  if (known_.size() == options_.max_known) return;
  known_[key] = {SourceLabel(source, key), std::exchange(rhythm, {})};
}

SourceWatch::Rhythm& SourceWatch::Candidate(uint64_t key, int64_t tick) {
  auto& places = candidates_[key % kWatchSlots];
  for (Rhythm& place : places) {
    if (place.hearings > 0 && IsForgotten(place, tick)) place = {};
    if (place.hearings > 0 && place.key == key) return place;
  }
  Rhythm& least = *std::ranges::min_element(
      places, {}, [](const Rhythm& place) { return std::pair(place.hearings, place.last); });
  return least = {.key = key, .first = tick, .last = tick, .hearings = 1};
}

void SourceWatch::Sweep(int64_t tick) {
  if (std::exchange(swept_, tick) == tick) return;
  std::erase_if(known_, [&](const auto& entry) { return IsForgotten(entry.second.rhythm, tick); });
}

std::vector<SourceWatch::Silence> SourceWatch::Silences() {
  const int64_t tick = TickOf(options_.steady_clock());
  const MutexLock lock(mutex_);
  Sweep(tick);
  std::vector<Silence> silences;
  silences.reserve(known_.size());
  for (const auto& [key, source] : known_) {
    silences.push_back({source.label,
                        Length(std::max(static_cast<double>(tick - source.rhythm.last), 0.0)),
                        Limit(source.rhythm)});
  }
  return silences;
}

void SourceWatch::AddMetrics(MetricPage& page) {
  const std::vector<Silence> known = Silences();
  page.Family("known_sources", "Sources that have sent regularly.").Value(known.size());
  page.Family("known_sources_limit", "The most sources that can be known.")
      .Value(options_.max_known);
  page.Family("silent_sources", "Known sources that have been silent for longer than their limit.")
      .Value(std::ranges::count_if(known, &Silence::is_too_long));
  page.Family("source_silence_seconds", "Time since a known source last sent.");
  for (const auto& [source, length, limit] : known) {
    page.Value(absl::ToDoubleSeconds(length), {{"source", source}});
  }
  page.Family("source_silence_limit_seconds", "The longest silence that is normal for a source.");
  for (const auto& [source, length, limit] : known) {
    page.Value(absl::ToDoubleSeconds(limit), {{"source", source}});
  }
}

}  // namespace sparsecore
