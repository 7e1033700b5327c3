#ifndef SPARSECORE_ENGINE_DETECT_GAUGE_H_
#define SPARSECORE_ENGINE_DETECT_GAUGE_H_

#include <cstddef>
#include <cstdint>
#include <string>

namespace sparsecore {

// The count or the measurement that says most about an alert, and what is usual for it.
struct Gauge {
  bool is_count = false;
  // RateSignal::key and the index among its counts, or Signals::Header::series and the index among
  // its levels. They find the same thing in the signals of other events.
  uint64_t key = 0;
  size_t index = 0;
  std::string field;  // Of a measurement.
  float value = 0;
  float usual_low = 0;
  float usual_high = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_ENGINE_DETECT_GAUGE_H_
