#include "loadtest/load/latencies.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace sparsecore {
namespace {

constexpr double kBucketRatio = 1.01;  // Bucket n ends at this to the nth, in microseconds.

}  // namespace

void Latencies::Add(std::chrono::nanoseconds latency) {
  const double micros = std::max(std::chrono::duration<double, std::micro>(latency).count(), 1.0);
  const auto bucket = static_cast<size_t>(std::ceil(std::log(micros) / std::log(kBucketRatio)));
  ++buckets_[std::min(bucket, buckets_.size() - 1)];
  ++count_;
}

Latencies& Latencies::operator+=(const Latencies& other) {
  std::ranges::transform(buckets_, other.buckets_, buckets_.begin(), std::plus());
  count_ += other.count_;
  return *this;
}

double Latencies::Millis(double share) const {
  if (count_ == 0) return 0;
  // With slack for shares such as 0.99 that binary can't hold.
  auto left = std::max<int64_t>(std::ceil(share * static_cast<double>(count_) - 1e-6), 1);
  size_t bucket = 0;
  while ((left -= buckets_[bucket]) > 0) ++bucket;
  return std::pow(kBucketRatio, bucket) / 1000;
}

}  // namespace sparsecore
