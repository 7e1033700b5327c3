#include "server/rpc/request_bytes.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/io/gzip_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"

namespace sparsecore {
namespace {

// gRPC does not pass its flag on. No request starts as gzip or zlib do: in protobuf the first is no
// tag, and the second would be field 15.
bool IsCompressed(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x1f\x8b") ||
         (bytes.size() > 2 && bytes[0] == 0x78 &&
          (0x7800 + static_cast<unsigned char>(bytes[1])) % 31 == 0);
}

}  // namespace

absl::StatusOr<absl::string_view> RequestBytes::Take(grpc::ByteBuffer& wire, size_t max_bytes) {
  const bool whole =
      wire.TrySingleSlice(&received_).ok() || wire.DumpToSingleSlice(&received_).ok();
  wire.Clear();
  if (!whole) return absl::InvalidArgumentError("the call has no request that can be read");
  const absl::string_view bytes(reinterpret_cast<const char*>(received_.begin()), received_.size());
  if (!IsCompressed(bytes)) return bytes;

  google::protobuf::io::ArrayInputStream compressed(bytes.data(), static_cast<int>(bytes.size()));
  google::protobuf::io::GzipInputStream stream(&compressed);
  // Room that is never written costs nothing, where growing would hold two copies.
  constexpr size_t kMostDeflateGains = 1032;
  inflated_.reserve(std::min(max_bytes, bytes.size() * kMostDeflateGains));
  const void* piece = nullptr;
  for (int size = 0; stream.Next(&piece, &size);) {
    if (inflated_.size() + size > max_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the request is over the limit of ", max_bytes >> 20,
                       " MiB once it is decompressed; send smaller batches"));
    }
    inflated_.append(static_cast<const char*>(piece), size);
  }
  if (stream.ZlibErrorCode() != Z_STREAM_END) {
    return absl::InvalidArgumentError("the request's compression is damaged");
  }
  return absl::string_view(inflated_);
}

}  // namespace sparsecore
