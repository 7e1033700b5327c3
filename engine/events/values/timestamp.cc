#include "engine/events/values/timestamp.h"

#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/civil_time.h"
#include "engine/events/values/text.h"
#include "engine/events/values/written_time.h"

namespace sparsecore {
namespace {

// For syslog's dates. A leap year, so that all of them exist.
constexpr int kYearIfNoneWritten = 2000;

absl::string_view ConsumeDigits(absl::string_view& text) {
  size_t size = 0;
  while (size < text.size() && absl::ascii_isdigit(text[size])) ++size;
  const absl::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

// A decimal number of seconds, or of milli-, micro- or nanoseconds: the largest unit that puts it
// before the year 5138.
std::optional<int64_t> ParseEpoch(absl::string_view text) {
  const bool negative = absl::ConsumePrefix(&text, "-");
  const absl::string_view whole = ConsumeDigits(text);
  const absl::string_view fraction = absl::ConsumePrefix(&text, ".") ? ConsumeDigits(text) : "";
  int exponent = 0;
  if (!text.empty() && (absl::ascii_tolower(text.front()) != 'e' || text.size() > 4 ||
                        !absl::SimpleAtoi(text.substr(1), &exponent))) {
    return std::nullopt;
  }
  if (whole.empty() || whole.size() > 20) return std::nullopt;
  // 20240131120000 is a date: as milliseconds it would be in the 27th century.
  if (whole.size() == 14 && absl::StartsWith(whole, "20")) return std::nullopt;

  const int places = static_cast<int>(whole.size()) + exponent;
  if (places > 20) return std::nullopt;
  const int micro_places = places + (places <= 11 ? 6 : places <= 14 ? 3 : places <= 17 ? 0 : -3);
  int64_t micros = 0;
  for (size_t i = 0; static_cast<int>(i) < micro_places; ++i) {
    const char digit = i < whole.size()                     ? whole[i]
                       : i - whole.size() < fraction.size() ? fraction[i - whole.size()]
                                                            : '0';
    micros = micros * 10 + (digit - '0');
  }
  return negative ? -micros : micros;
}

std::optional<absl::CivilDay> ExistingDay(WrittenTime::Number year, int month, int day) {
  if (year.digits != 2 && year.digits != 4) return std::nullopt;
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
  const absl::CivilDay civil(year.value, month, day);
  if (civil.month() != month || civil.day() != day) return std::nullopt;
  return civil;
}

// The days that a date may mean. They differ only for one such as 01/02/2024.
struct DateReadings {
  std::optional<absl::CivilDay> first;
  std::optional<absl::CivilDay> second;
};

DateReadings ReadDate(const WrittenTime& time, DateOrder order) {
  const auto [a, b, c] = time.numbers;
  if (time.named_month != 0) {
    if (time.number_count == 1) {
      return {ExistingDay({kYearIfNoneWritten, 4}, time.named_month, a.value)};
    }
    if (time.number_count != 2) return {};
    return {a.digits == 4 ? ExistingDay(a, time.named_month, b.value)
                          : ExistingDay(b, time.named_month, a.value)};
  }
  if (time.number_count == 0 && time.clock_micros.has_value()) return {absl::CivilDay(1970)};
  if (time.number_count != 3) return {};
  if (a.digits == 4) return {ExistingDay(a, b.value, c.value)};

  const std::optional<absl::CivilDay> day_first = ExistingDay(c, b.value, a.value);
  const std::optional<absl::CivilDay> month_first = ExistingDay(c, a.value, b.value);
  if (order != DateOrder::kUnknown) {
    return {order == DateOrder::kDayFirst ? day_first : month_first};
  }
  if (time.separator == '.') return {day_first};          // No country writes month.day.year.
  if (time.separator == '-' && c.digits == 2) return {};  // 24-01-31 may well start with the year.
  return day_first.has_value() ? DateReadings{day_first, month_first} : DateReadings{month_first};
}

}  // namespace

std::optional<int64_t> TryTimestamp(absl::string_view text, DateOrder order) {
  if (const std::optional<int64_t> micros = ParseEpoch(text)) return micros;

  const std::optional<WrittenTime> time = ScanWrittenTime(text);
  if (!time.has_value()) return std::nullopt;
  const DateReadings date = ReadDate(*time, order);
  if (!date.first.has_value() || (date.second.has_value() && date.second != date.first)) {
    return std::nullopt;
  }
  const int64_t minutes = (*date.first - absl::CivilDay(1970)) * 24 * 60 - time->zone_minutes;
  return minutes * 60'000'000 + time->clock_micros.value_or(0);
}

absl::StatusOr<int64_t> ParseTimestamp(absl::string_view text, DateOrder order) {
  if (const std::optional<int64_t> micros = TryTimestamp(text, order)) return *micros;

  const std::optional<WrittenTime> time = ScanWrittenTime(text);
  if (time.has_value() && ReadDate(*time, order).first.has_value()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the date in ", QuoteForError(text),
                     " may start with the day or the month; say which with --date-order dmy|mdy"));
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "can't read the time ", QuoteForError(text),
      order == DateOrder::kUnknown ? "" : " in the given --date-order",
      "; write it as 2024-01-31T12:00:00Z or as epoch seconds, or name another field with "
      "--time-field"));
}

}  // namespace sparsecore
