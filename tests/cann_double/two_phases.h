#ifndef SPARSECORE_TESTS_CANN_DOUBLE_TWO_PHASES_H_
#define SPARSECORE_TESTS_CANN_DOUBLE_TWO_PHASES_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tests/cann_double/arithmetic.h"
#include "tests/cann_double/machine.h"

// What all operators share: the first call checks the arguments and makes an executor, and the
// second enqueues it.
namespace cann_double {

// Reads an operator's arguments in its first call.
class Arguments {
 public:
  // Inputs and the result are fp16 unless `type` says otherwise. A `rank` of 0 allows any.
  Tensor In(const void* handle, size_t rank = 0, int type = kHalf);
  Tensor Out(const void* handle, const Dims& dims, int type = kHalf);
  Tensor InOut(const void* handle, int type);
  float Scalar(const void* handle);
  Dims Integers(const void* handle);
  std::vector<bool> Flags(const void* handle);

  Executor executor;
  Dims shapes;  // Of all its tensors.
};

// What an operator gives, and the view that it is written through.
struct Computation {
  Tensor out;
  std::function<Values()> compute;
  std::vector<Tensor> more_outs;             // Their values follow those of `out`.
  std::function<void(const Values&)> store;  // If it is to write only a part of `out`.
};

// What a fault makes of an answer. See Machine::Call().
void Spoil(std::span<float> values, int how);

int FirstPhase(const std::string& name, uint64_t* workspace_size, void** executor,
               const std::function<Computation(Arguments&)>& read);
int SecondPhase(const std::string& name, void* workspace, uint64_t workspace_size, void* executor,
                void* stream);

}  // namespace cann_double

#define CANN_DOUBLE_SECOND_PHASE(name)                                           \
  int name(void* workspace, uint64_t size, void* executor, void* stream) {       \
    return ::cann_double::SecondPhase(#name, workspace, size, executor, stream); \
  }

#endif  // SPARSECORE_TESTS_CANN_DOUBLE_TWO_PHASES_H_
