#ifndef SPARSECORE_SERVER_BASE_TIME_H_
#define SPARSECORE_SERVER_BASE_TIME_H_

#include <chrono>
#include <ctime>
#include <functional>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "google/protobuf/timestamp.pb.h"
#include "google/protobuf/util/time_util.h"

namespace sparsecore {

// Tells the time of day, which can jump. Tests pass their own.
using Clock = std::function<absl::Time()>;

// A Clock that never jumps, for measuring periods. Only differences between its times mean
// anything.
inline absl::Time SteadyNow() {
  return absl::UnixEpoch() + absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

// Measures the processor time of the thread that makes it.
class CpuStopwatch {
 public:
  // In seconds, since the last lap.
  double Lap() {
    const double before = std::exchange(last_, Read());
    return last_ - before;
  }

 private:
  static double Read() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

  double last_ = Read();
};

// To the millisecond.
inline google::protobuf::Timestamp ToTimestamp(absl::Time time) {
  return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(absl::ToUnixMillis(time));
}

inline absl::Time FromTimestamp(const google::protobuf::Timestamp& time) {
  return absl::FromUnixSeconds(time.seconds()) + absl::Nanoseconds(time.nanos());
}

// RFC 3339 in UTC, to the millisecond.
inline std::string TimeText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

inline std::string TimeText(const google::protobuf::Timestamp& time) {
  return TimeText(FromTimestamp(time));
}

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_BASE_TIME_H_
