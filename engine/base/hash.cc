#include "engine/base/hash.h"

#define XXH_INLINE_ALL
#include "xxhash.h"

namespace sparsecore {

uint64_t HashBytes(absl::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace sparsecore
