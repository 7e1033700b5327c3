#include <algorithm>
#include <cmath>

#include "engine/features/source_history.h"
#include "proto/history.pb.h"

namespace sparsecore {
namespace {

template <typename Repeated, typename Array>
bool CopyExactly(const Repeated& from, Array& to) {
  if (from.size() != std::ssize(to)) return false;
  std::ranges::copy(from, to.begin());
  return true;
}

}  // namespace

void SourceHistory::Encode(stored::SourceData& data) const {
  const SourceClock::Times times = clock_.times();
  data.set_events(events_);
  data.set_depth(depth_);
  data.mutable_shapes()->Add(shapes_.begin(), shapes_.end());
  data.mutable_gaps()->Add(gaps_.begin(), gaps_.end());
  data.mutable_times()->Add(times.begin(), times.end());
  for (const FieldHistory& field : fields_) {
    stored::SourceData::Field& saved = *data.add_fields();
    saved.set_name(field.trace.name);
    saved.set_previous(field.trace.previous);
    saved.set_step(field.trace.step);
    saved.set_change(static_cast<uint32_t>(field.trace.change));
    saved.set_run(field.trace.run);
    saved.set_held(field.trace.held);
    saved.set_calm(field.trace.calm);
    saved.set_number(field.number);
    saved.mutable_recent()->Add(field.recent.begin(), field.recent.begin() + field.known);
    saved.set_last_event(field.last_event);
  }
}

std::optional<SourceHistory> SourceHistory::Decode(const stored::SourceData& data) {
  SourceHistory history;
  SourceClock::Times times{};
  if (data.depth() > Snapshot::kDepth || data.fields_size() > static_cast<int>(kMaxFields) ||
      !CopyExactly(data.shapes(), history.shapes_) || !CopyExactly(data.gaps(), history.gaps_) ||
      !CopyExactly(data.times(), times) ||
      !std::ranges::all_of(history.gaps_, [](float gap) { return std::isfinite(gap); })) {
    return std::nullopt;
  }
  history.events_ = data.events();
  history.depth_ = static_cast<uint8_t>(data.depth());
  history.clock_ = SourceClock(times);
  for (const stored::SourceData::Field& saved : data.fields()) {
    FieldHistory field = {.number = saved.number(),
                          .trace = {.name = saved.name(),
                                    .previous = saved.previous(),
                                    .step = saved.step(),
                                    .change = static_cast<Change>(saved.change()),
                                    .run = static_cast<uint8_t>(saved.run()),
                                    .held = static_cast<uint8_t>(saved.held()),
                                    .calm = static_cast<uint8_t>(saved.calm())},
                          .last_event = saved.last_event(),
                          .known = static_cast<uint8_t>(saved.recent_size())};
    const bool in_order =
        history.fields_.empty() || history.fields_.back().trace.name < saved.name();
    if (!in_order || field.trace.change > Change::kNew ||
        saved.recent_size() > std::ssize(field.recent)) {
      return std::nullopt;
    }
    std::ranges::copy(saved.recent(), field.recent.begin());
    history.fields_.push_back(field);
  }
  return history;
}

}  // namespace sparsecore
