#ifndef SPARSECORE_ENGINE_EVENTS_RECORD_H_
#define SPARSECORE_ENGINE_EVENTS_RECORD_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace sparsecore {

// A longer value keeps its head and its tail, and the event is marked as truncated.
inline constexpr size_t kMaxValueBytes = size_t{64} << 10;

// An event past any of these is refused, and its neighbours are not. If its sender would not hear
// that, what fits is scored instead, and the event is marked as truncated.
inline constexpr size_t kMaxRecordBytes = size_t{4} << 20;
inline constexpr size_t kMaxFields = 4096;     // Each element of an array counts.
inline constexpr size_t kMaxNameBytes = 1024;  // With the names of the objects around it.
inline constexpr size_t kMaxSourceBytes = 1024;
inline constexpr size_t kMaxLabelBytes = 256;
inline constexpr size_t kMaxJsonDepth = 64;
inline constexpr size_t kMaxMessageDepth = 8;    // JSON in the message of JSON, and so on.
inline constexpr size_t kMaxLinesPerRow = 1000;  // Of a table, through quoted line breaks.

// Always parsed as a raw line, whichever other field the settings name as the message.
inline constexpr absl::string_view kRawLineField = "message";

// Views into a Record. Either may hold any bytes.
struct Field {
  absl::string_view name;
  absl::string_view value;
};

// Named values in one buffer: an event as it arrived, or its fields once parsed. Clear() keeps the
// buffer, so a reused record stops allocating.
class Record {
 public:
  void Add(absl::string_view name, absl::string_view value) {
    bytes_.append(name.data(), name.size());
    ends_.push_back(static_cast<uint32_t>(bytes_.size()));
    bytes_.append(value.data(), value.size());
    ends_.push_back(static_cast<uint32_t>(bytes_.size()));
  }

  // The same, but a record that has kMaxFields first drops some from its middle. It keeps both
  // ends,
  // because padding in front is the cheapest way to push a payload past a cut.
  void AddWithinLimit(absl::string_view name, absl::string_view value) {
    if (size() == kMaxFields) DropMiddleFields();
    Add(name, value);
  }
  bool lost_fields() const { return lost_fields_; }

  // `value` must not point into this record.
  void Replace(size_t index, absl::string_view value) {
    const uint32_t old_size = ends_[2 * index + 1] - ends_[2 * index];
    bytes_.replace(ends_[2 * index], old_size, value.data(), value.size());
    for (size_t i = 2 * index + 1; i < ends_.size(); ++i) {
      ends_[i] += static_cast<uint32_t>(value.size()) - old_size;
    }
  }

  void Clear() {
    bytes_.clear();
    ends_.clear();
    time_micros_.reset();
    lost_fields_ = false;
  }

  // A time that arrived as a timestamp and not as text, since the Unix epoch. It is not a field,
  // but the parser treats it as the first one that has the time's role.
  std::optional<int64_t> time_micros() const { return time_micros_; }
  void set_time_micros(std::optional<int64_t> micros) { time_micros_ = micros; }

  // Whether it is one log line and nothing else.
  bool is_raw_line() const {
    return size() == 1 && !time_micros_ && (*this)[0].name == kRawLineField;
  }

  size_t size() const { return ends_.size() / 2; }
  bool empty() const { return ends_.empty(); }
  size_t byte_size() const { return bytes_.size(); }

  // Valid until the next change.
  Field operator[](size_t index) const {
    const uint32_t start = index == 0 ? 0 : ends_[2 * index - 1];
    const uint32_t middle = ends_[2 * index];
    return {{bytes_.data() + start, middle - start},
            {bytes_.data() + middle, ends_[2 * index + 1] - middle}};
  }

  // Its fields as they lie in memory, for this process alone. Pack() appends.
  void Pack(std::string& packed) const;
  static Record Unpack(absl::string_view packed);

  bool operator==(const Record&) const = default;

 private:
  void DropMiddleFields();

  std::string bytes_;
  std::vector<uint32_t> ends_;  // Of each name and each value, alternately.
  std::optional<int64_t> time_micros_;
  bool lost_fields_ = false;
};

// `value` in at most `max_bytes`, which is 16 or more. A longer one keeps its head and its tail,
// and the result is then in `scratch`.
absl::string_view HeadAndTail(absl::string_view value, size_t max_bytes, std::string& scratch);

// `record` in about `max_bytes`. Only its longest names and values are cut.
Record Shortened(const Record& record, size_t max_bytes);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_RECORD_H_
