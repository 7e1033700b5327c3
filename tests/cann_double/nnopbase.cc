// libnnopbase.so: the descriptors that operators take.

#include "tests/cann_double/arithmetic.h"
#include "tests/cann_double/machine.h"

namespace cann_double {
namespace {

// Null if `make` fails.
void* Create(const char* name, const std::function<Descriptor()>& make) {
  Machine& machine = Machine::Get();
  Handle handle = 0;
  machine.Call(name, [&] {
    Descriptor descriptor = make();
    handle = machine.NewHandle();
    machine.descriptors.emplace(handle, std::move(descriptor));
  });
  return PointerTo(handle);
}

template <typename T>
int Destroy(const char* name, const void* handle) {
  Machine& machine = Machine::Get();
  return machine.Call(name, [&] {
    machine.DescriptorAt<T>(handle);
    machine.descriptors.erase(HandleOf(handle));
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
extern "C" {

void* aclCreateTensor(const int64_t* dims, uint64_t rank, int type, const int64_t* strides,
                      int64_t offset, int format, const int64_t* storage, uint64_t storage_rank,
                      void* data) {
  return Create("aclCreateTensor", [&] {
    Require(rank >= 1 && rank <= 8, kBadArgument, "a wrong rank");
    Require(type == kFloat || type == kHalf || type == kInt32, kBadArgument, "a wrong type");
    Require(format == 2, kBadArgument, "a format other than ND");
    int64_t last = 0;
    for (uint64_t dim = 0; dim < rank; ++dim) {
      Require(dims[dim] > 0 && strides[dim] > 0, kBadArgument, "an empty view");
      last += (dims[dim] - 1) * strides[dim];
    }
    Require(offset >= 0 && offset + last < Elements({storage, storage + storage_rank}),
            kBadArgument, "a view out of its storage's range");
    const size_t size = type == kHalf ? 2 : 4;
    return Tensor{{dims, dims + rank},
                  {strides, strides + rank},
                  type,
                  {HandleOf(data) + offset * size, (last + 1) * size}};
  });
}

void* aclCreateScalar(void* value, int type) {
  return Create("aclCreateScalar", [&] {
    Require(type == kFloat, kBadArgument, "a wrong type");
    return *static_cast<const float*>(value);
  });
}

void* aclCreateIntArray(const int64_t* values, uint64_t count) {
  return Create("aclCreateIntArray", [&] { return Dims(values, values + count); });
}

void* aclCreateBoolArray(const bool* values, uint64_t count) {
  return Create("aclCreateBoolArray", [&] { return std::vector<bool>(values, values + count); });
}

int aclDestroyBoolArray(const void* handle) {
  return Destroy<std::vector<bool>>("aclDestroyBoolArray", handle);
}
int aclDestroyTensor(const void* handle) { return Destroy<Tensor>("aclDestroyTensor", handle); }
int aclDestroyScalar(const void* handle) { return Destroy<float>("aclDestroyScalar", handle); }
int aclDestroyIntArray(const void* handle) { return Destroy<Dims>("aclDestroyIntArray", handle); }
int aclDestroyAclOpExecutor(void* handle) {
  return Destroy<Executor>("aclDestroyAclOpExecutor", handle);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace cann_double
