#ifndef SPARSECORE_TESTS_CANN_DOUBLE_ARITHMETIC_H_
#define SPARSECORE_TESTS_CANN_DOUBLE_ARITHMETIC_H_

#include <cstdint>
#include <vector>

#include "tests/cann_double/machine.h"

// As on the card, an operator works in fp32 and rounds its result to fp16 once.
namespace cann_double {

using Values = std::vector<float>;

int64_t Elements(const Dims& dims);
bool IsContiguous(const Tensor& tensor);

// Other views of the same memory.
Tensor Permuted(const Tensor& tensor, const Dims& order);
Tensor BroadcastTo(const Tensor& tensor, const Dims& dims);

// In row-major order of the view. Reading what nothing has written is a misuse.
Values Load(const Tensor& tensor);
// The rows of `table` that int32 `ids` name.
Values Gather(const Tensor& table, const Tensor& ids);
void Store(const Values& values, const Tensor& tensor);

// [batch x rows x inner] times [batch x inner x columns]
Values Multiply(const Values& left, const Values& right, int64_t rows, int64_t inner,
                int64_t columns);

}  // namespace cann_double

#endif  // SPARSECORE_TESTS_CANN_DOUBLE_ARITHMETIC_H_
