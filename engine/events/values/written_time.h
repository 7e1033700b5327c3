#ifndef SPARSECORE_ENGINE_EVENTS_VALUES_WRITTEN_TIME_H_
#define SPARSECORE_ENGINE_EVENTS_VALUES_WRITTEN_TIME_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace sparsecore {

// The parts of a time as it was written, before any is taken for a day, a month or a year.
struct WrittenTime {
  struct Number {
    int value = 0;
    size_t digits = 0;
  };
  std::array<Number, 3> numbers;  // Of the date, in the order written.
  size_t number_count = 0;
  char separator = 0;   // After the first of them.
  int named_month = 0;  // From 1, or 0 if no month is named.

  std::optional<int64_t> clock_micros;  // Since midnight.
  int zone_minutes = 0;                 // East of UTC.
};

// Takes apart any usual spelling in one pass, where trying absl::ParseTime with each format in turn
// would cost more than scoring the event. Unset if some part is not understood.
std::optional<WrittenTime> ScanWrittenTime(absl::string_view text);

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_EVENTS_VALUES_WRITTEN_TIME_H_
