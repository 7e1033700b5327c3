#include "engine/events/files/regional_number.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace sparsecore {
namespace {

constexpr absl::string_view kMinusSign = "\u2212";

bool IsNumberWith(DecimalMark mark, absl::string_view cell) {
  static const LazyRE2 kWithPoint = {
      R"([-+\x{2212}]?(\d+|[1-9]\d{0,2}([,'\pZ]\d{3})+)(\.\d+)?([eE][-+]?\d+)?)"};
  // At most two points, so that 192.168.100.200 stays an address.
  static const LazyRE2 kWithComma = {
      R"([-+\x{2212}]?(\d+|[1-9]\d{0,2}((\.\d{3}){1,2}|(['\pZ]\d{3})+))(,\d+)?([eE][-+]?\d+)?)"};
  return RE2::FullMatch({cell.data(), cell.size()},
                        mark == DecimalMark::kPoint ? *kWithPoint : *kWithComma);
}

}  // namespace

DecimalMark DecimalMarkOf(absl::string_view cell) {
  const bool point = IsNumberWith(DecimalMark::kPoint, cell);
  if (point == IsNumberWith(DecimalMark::kComma, cell)) return DecimalMark::kUnknown;
  return point ? DecimalMark::kPoint : DecimalMark::kComma;
}

absl::string_view PlainNumber(absl::string_view cell, DecimalMark table_mark,
                              std::string& scratch) {
  if (cell.size() < 3 || !absl::ascii_isdigit(cell.back())) return cell;
  const bool has_minus_sign = absl::StartsWith(cell, kMinusSign);
  if (table_mark != DecimalMark::kComma && !has_minus_sign && !absl::StrContains(cell, ',')) {
    return cell;
  }
  DecimalMark mark = DecimalMarkOf(cell);
  if (mark == DecimalMark::kUnknown) mark = table_mark;
  if (mark == DecimalMark::kUnknown || !IsNumberWith(mark, cell)) return cell;

  const char decimal = mark == DecimalMark::kPoint ? '.' : ',';
  scratch.assign(has_minus_sign ? "-" : "");
  for (const char byte : cell) {
    if (byte == decimal) {
      scratch.push_back('.');
    } else if (absl::ascii_isalnum(byte) || byte == '-' || byte == '+') {
      scratch.push_back(byte);
    }
  }
  return scratch;
}

}  // namespace sparsecore
