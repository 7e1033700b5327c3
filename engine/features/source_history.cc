#include "engine/features/source_history.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace sparsecore {
namespace {

template <typename T, size_t kSize>
void PushFront(std::array<T, kSize>& items, T item) {
  std::shift_right(items.begin(), items.end(), 1);
  items[0] = item;
}

}  // namespace

void SourceHistory::FieldHistory::Observe(const DigestField& field) {
  const auto value = static_cast<uint32_t>(field.value);
  const size_t rank = std::find(recent.begin(), recent.begin() + known, value) - recent.begin();
  if (known > 0 && rank == 0) {
    trace.run = std::min(trace.run + 1, 255);
    return;
  }

  if (rank == known) {
    trace.change = known == 0 ? Change::kFirst : Change::kNew;
    if (known < recent.size()) ++known;
  } else {
    trace.change = rank == 1 ? Change::kReverted : Change::kRecent;
  }
  trace.previous = recent[0];
  trace.held = std::exchange(trace.run, 1);
  std::shift_right(recent.begin(), recent.begin() + std::min<size_t>(rank + 1, known), 1);
  recent[0] = value;

  const double latest = field.kind == DigestField::Kind::kNumber
                            ? field.number
                            : std::numeric_limits<double>::quiet_NaN();
  const double step = latest - std::exchange(number, latest);
  trace.step = trace.change == Change::kFirst || std::isnan(step) ? 0 : static_cast<float>(step);
}

bool SourceHistory::MakeRoom() {
  if (fields_.size() < kMaxFields) return true;
  const auto idle = [this](const FieldHistory& field) { return events_ - field.last_event; };
  const auto stalest = std::ranges::max_element(fields_, {}, idle);
  // Events wider than the limit would otherwise evict their own fields for ever.
  if (idle(*stalest) <= 1) return false;
  fields_.erase(stalest);
  return true;
}

void SourceHistory::ObserveFields(const Digest& digest) {
  const auto name_of = [](const FieldHistory& field) { return field.trace.name; };
  bool room = true;
  uint8_t calm = 255;
  auto at = fields_.begin();
  for (const DigestField& field : digest.fields()) {
    if (field.kind == DigestField::Kind::kMasked) continue;
    const uint32_t name = field.short_name();
    while (at != fields_.end() && name_of(*at) < name) ++at;
    if (at == fields_.end() || name_of(*at) != name) {
      room = room && MakeRoom();
      if (!room) continue;
      at = fields_.insert(std::ranges::lower_bound(fields_, name, {}, name_of),
                          {.trace = {.name = name}});
    } else if (at->last_event == events_) {
      continue;  // Of a repeated field, the first counts.
    }
    at->last_event = events_;
    calm = std::min(calm, at->trace.run);
    at->Observe(field);
  }
  for (FieldHistory& field : fields_) {
    if (field.last_event == events_ && field.trace.run == 1) field.trace.calm = calm;
  }
}

void SourceHistory::Advance(const Digest& digest, const Event& event, Snapshot& snapshot) {
  ++events_;
  ObserveFields(digest);

  const float gap = event.parser_version == 1 ? clock_.AdvanceByArrival(event.time_micros)
                                              : clock_.Advance(event.time_micros);
  if (depth_ > 0) PushFront(gaps_, gap);

  snapshot.depth = depth_;
  snapshot.shapes = shapes_;
  snapshot.gaps = gaps_;
  snapshot.fields.clear();
  for (const FieldHistory& field : fields_) {
    const uint32_t age = events_ - field.last_event;
    if (depth_ == 0 || age > depth_) continue;
    FieldTrace& trace = snapshot.fields.emplace_back(field.trace);
    trace.age = static_cast<uint8_t>(age);
    if (age > 0) trace.previous = field.recent[0];
  }

  PushFront(shapes_, digest.shape());
  if (depth_ < Snapshot::kDepth) ++depth_;
}

}  // namespace sparsecore
