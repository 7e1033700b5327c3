#ifndef SPARSECORE_TESTS_CANN_DOUBLE_ARITHMETIC_H_
#define SPARSECORE_TESTS_CANN_DOUBLE_ARITHMETIC_H_

#include <cstdint>
#include <span>
#include <vector>

#include "tests/cann_double/machine.h"

// As on the card, an operator works in fp32 and rounds an fp16 result once.
namespace cann_double {

using Values = std::vector<float>;

int64_t Elements(const Dims& dims);
bool IsContiguous(const Tensor& tensor);

// Other views of the same memory.
Tensor Permuted(const Tensor& tensor, const Dims& order);
Tensor BroadcastTo(const Tensor& tensor, const Dims& dims);

// In row-major order of the view. Reading what nothing has written is a misuse.
Values Load(const Tensor& tensor);
void Store(std::span<const float> values, const Tensor& tensor);
// Of an int32 tensor, each below `limit`.
Dims LoadIds(const Tensor& ids, int64_t limit);
// The same for some rows of a table.
Values LoadRows(const Tensor& table, const Dims& ids);
void StoreRows(std::span<const float> values, const Tensor& table, const Dims& ids);

struct WeightedRow {
  int64_t sum = 0;
  int64_t id = 0;
  float weight = 0;
};
// [sums x the table's width]
Values SumRows(const Tensor& table, const std::vector<WeightedRow>& terms, int64_t sums);

// [batch x rows x inner] times [batch x inner x columns]
Values Multiply(const Values& left, const Values& right, int64_t rows, int64_t inner,
                int64_t columns);

}  // namespace cann_double

#endif  // SPARSECORE_TESTS_CANN_DOUBLE_ARITHMETIC_H_
