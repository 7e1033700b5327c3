#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_OPERATOR_CHECKS_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_OPERATOR_CHECKS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/backend/ascend/kernel/gather.h"

namespace sparsecore::ascend {

class DeviceStream;
struct Scratch;

// Results are about 1 in size, where fp16 steps by 0.001.
inline constexpr double kOperatorTolerance = 0.01;

// Scoring can do without these two.
inline constexpr char kFusedNormCheck[] = "aclnnAddLayerNorm";
inline constexpr char kKernelCheck[] = "ConditionalFeatureGather";

struct OperatorCheck {
  bool optional() const { return name == kFusedNormCheck || name == kKernelCheck; }
  // It is not installed, which is no fault.
  bool absent() const {
    return optional() && absl::IsFailedPrecondition(status) && difference == 0;
  }

  std::string name;
  absl::Status status;    // Also fails if `difference` is past the tolerance.
  double difference = 0;  // The largest, from plain loops on the CPU.
};

// Runs each operator as scoring uses it, on random values, and our kernel last. It stops once the
// card fails, and `scratch` must then outlive `stream`.
std::vector<OperatorCheck> CheckOperators(DeviceStream& stream, Scratch& scratch,
                                          const absl::StatusOr<GatherKernel*>& kernel);

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_OPERATOR_CHECKS_H_
