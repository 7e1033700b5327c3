#include "engine/events/record.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "engine/base/raw_bytes.h"

namespace sparsecore {

void Record::DropMiddleFields() {
  const auto first = ends_.begin() + kMaxFields;  // Two ends to a field: this is half way.
  const auto last = first + kMaxFields / 2;
  const uint32_t dropped = last[-1] - first[-1];
  bytes_.erase(first[-1], dropped);
  for (auto end = ends_.erase(first, last); end != ends_.end(); ++end) *end -= dropped;
  lost_fields_ = true;
}

void Record::Pack(std::string& packed) const {
  AppendItems<uint32_t>(ends_, packed);
  packed += bytes_;
}

Record Record::Unpack(absl::string_view packed) {
  Record record;
  std::ignore = TakeItems(packed, record.ends_);
  record.bytes_.assign(packed.data(), packed.size());
  return record;
}

absl::string_view HeadAndTail(absl::string_view value, size_t max_bytes, std::string& scratch) {
  if (value.size() <= max_bytes) return value;
  // The nearest cut at or after `at` that splits no UTF-8 character.
  const auto boundary = [value](size_t at) {
    for (int skipped = 0; skipped < 3 && (value[at] & 0xc0) == 0x80; ++skipped) ++at;
    return at;
  };
  const size_t end_bytes = max_bytes / 2 - 4;
  scratch.clear();
  absl::StrAppend(&scratch, value.substr(0, boundary(end_bytes)), " ",
                  value.substr(boundary(value.size() - end_bytes)));
  return scratch;
}

Record Shortened(const Record& record, size_t max_bytes) {
  if (record.byte_size() <= max_bytes) return record;
  const auto bytes_within = [&](size_t longest) {
    size_t bytes = 0;
    for (size_t index = 0; index < record.size(); ++index) {
      bytes += std::min(record[index].name.size(), longest) +
               std::min(record[index].value.size(), longest);
    }
    return bytes;
  };
  size_t longest = max_bytes;
  while (longest >= 32 && bytes_within(longest) > max_bytes) longest /= 2;
  Record shorter;
  shorter.set_time_micros(record.time_micros());
  std::string scratch;
  for (size_t index = 0; index < record.size(); ++index) {
    shorter.Add(record[index].name.substr(0, longest),
                HeadAndTail(record[index].value, longest, scratch));
  }
  return shorter;
}

}  // namespace sparsecore
