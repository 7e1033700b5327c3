#include "server/alerts/scored_event.h"

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace sparsecore {

absl::StatusOr<EventId> EventId::Parse(absl::string_view text) {
  constexpr size_t kMaxBytes = 64;
  text = absl::StripAsciiWhitespace(text).substr(0, kMaxBytes);
  const std::vector<absl::string_view> parts = absl::StrSplit(text, '-');
  EventId id;
  if (parts.size() == 3 && absl::SimpleHexAtoi(parts[0], &id.millis) &&
      absl::SimpleHexAtoi(parts[1], &id.run) && absl::SimpleHexAtoi(parts[2], &id.sequence) &&
      absl::EqualsIgnoreCase(id.ToString(), text)) {
    return id;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("'", text,
                   "' is not an event id; copy one from a result's `id`, from `sparsecore score "
                   "--ids` or from `sparsecore alerts`"));
}

EventId EventId::FirstAt(absl::Time time) {
  return {.millis = static_cast<uint64_t>(std::max<int64_t>(absl::ToUnixMillis(time), 0))};
}

void EventId::AppendTo(std::string& text) const {
  absl::StrAppend(&text, absl::Hex(millis), "-", absl::Hex(run, absl::kZeroPad12), "-",
                  absl::Hex(sequence));
}

std::string EventId::ToString() const {
  std::string text;
  AppendTo(text);
  return text;
}

namespace {

// A body is a BodyHeader, the snapshot's traces and signals, and then the packed record.
struct BodyHeader {
  uint32_t traces = 0;
  uint32_t signal_bytes = 0;
  uint8_t depth = 0;
  decltype(Snapshot::shapes) shapes;
  decltype(Snapshot::gaps) gaps;
  std::optional<int64_t> time_micros;
};

template <typename T>
void AppendRaw(const T* values, size_t count, std::string& bytes) {
  static_assert(std::is_trivially_copyable_v<T>);
  bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

absl::string_view TakeBytes(size_t count, absl::string_view& bytes) {
  const absl::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <typename T>
void TakeRaw(T* values, size_t count, absl::string_view& bytes) {
  std::ranges::copy(TakeBytes(count * sizeof(T), bytes), reinterpret_cast<char*>(values));
}

}  // namespace

ScoredEvent PackedEvent::Unpack() const {
  absl::string_view rest = body;
  BodyHeader header;
  TakeRaw(&header, 1, rest);
  ScoredEvent event = {.id = outcome.id.ToString(),
                       .snapshot = {header.depth, header.shapes, header.gaps,
                                    std::vector<FieldTrace>(header.traces)},
                       .score = outcome.score,
                       .alert = outcome.alert,
                       .model_version = outcome.model_version,

                       .time = outcome.id.time()};
  TakeRaw(event.snapshot.fields.data(), header.traces, rest);
  // This process encoded them.
  std::ignore = event.snapshot.signals.Decode(TakeBytes(header.signal_bytes, rest));
  event.record = Record::Unpack(rest);
  event.record.set_time_micros(header.time_micros);
  return event;
}

void ScoredBatch::Add(const Record& record, const Snapshot& snapshot) {
  signals_.clear();
  snapshot.signals.Encode(signals_);
  const BodyHeader header = {static_cast<uint32_t>(snapshot.fields.size()),
                             static_cast<uint32_t>(signals_.size()),
                             snapshot.depth,
                             snapshot.shapes,
                             snapshot.gaps,
                             record.time_micros()};
  AppendRaw(&header, 1, bodies_);
  AppendRaw(snapshot.fields.data(), snapshot.fields.size(), bodies_);
  bodies_ += signals_;
  record.Pack(bodies_);
  entries_.push_back({.end = bodies_.size()});
}

void ScoredBatch::Add(const PackedEvent& event) {
  bodies_.append(event.body.data(), event.body.size());
  entries_.push_back({event.outcome, bodies_.size()});
}

void ScoredBatch::Clear() {
  constexpr size_t kMaxKeptBytes = size_t{2} << 20;
  entries_.clear();
  bodies_.clear();

  if (bodies_.capacity() > kMaxKeptBytes) bodies_.shrink_to_fit();
}

PackedEvent ScoredBatch::operator[](size_t index) const {
  const size_t begin = index == 0 ? 0 : entries_[index - 1].end;
  const Entry& entry = entries_[index];
  return {entry.outcome, {bodies_.data() + begin, entry.end - begin}};
}

}  // namespace sparsecore
