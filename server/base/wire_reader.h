#ifndef SPARSECORE_SERVER_BASE_WIRE_READER_H_
#define SPARSECORE_SERVER_BASE_WIRE_READER_H_

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace sparsecore {

// One field of an encoded protobuf message. The member that its wire type does not have is blank.
struct WireValue {
  int field = 0;
  bool has_bytes = false;
  bool has_varint = false;
  uint64_t number = 0;  // A varint or a fixed number.
  absl::string_view bytes;
};

// Walks the fields of one message where they lie. Unlike a parser it allocates nothing, so a
// message costs no more memory than its bytes.
class WireReader {
 public:
  explicit WireReader(absl::string_view message) : rest_(message) {}

  // False at the end, and at the first thing that is malformed. No proto3 sender makes a group.
  [[gnu::always_inline]] bool Next(WireValue& value) {
    enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };
    if (rest_.empty()) return false;
    const auto tag = static_cast<uint32_t>(TakeVarint(32));
    const uint32_t type = tag & 7;
    value = {static_cast<int>(tag >> 3), type == kBytes, type == kVarint};
    if (type == kBytes) {
      value.bytes = Take(TakeVarint(32));
    } else if (type == kVarint) {
      value.number = TakeVarint(64);
    } else {
      const absl::string_view fixed = Take(type == kFixed64 ? 8 : 4);
      fixed.copy(reinterpret_cast<char*>(&value.number), fixed.size());
      if (type != kFixed64 && type != kFixed32) ok_ = false;
    }
    if (value.field == 0) ok_ = false;
    return ok_;
  }

  // Whether all so far was well formed.
  bool ok() const { return ok_; }

 private:
  absl::string_view Take(uint64_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      return {};
    }
    const absl::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t TakeVarint(int bits) {
    uint64_t number = 0;
    for (int shift = 0; shift < bits && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      number |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    ok_ = false;
    return 0;
  }

  absl::string_view rest_;
  bool ok_ = true;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_BASE_WIRE_READER_H_
