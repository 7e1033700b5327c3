#include "engine/events/files/unreadable_files.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace sparsecore {

absl::Status RefuseBinaryFile(std::span<const std::string> lines) {
  struct Signature {
    absl::string_view magic;
    absl::string_view message;
  };
  constexpr absl::string_view kUtf16 =
      "is UTF-16; read it with --encoding UTF-16, or save it as UTF-8";
  constexpr absl::string_view kCompressed = "is compressed, but not with gzip; unpack it first";
  constexpr Signature kSignatures[] = {
      {"\xff\xfe", kUtf16},
      {"\xfe\xff", kUtf16},
      {"PK\x03\x04", "is a workbook or a zip archive; save the sheet as CSV, or unzip it"},
      {"\xd0\xcf\x11\xe0", "is an Excel workbook; save the sheet as CSV"},
      {"\x28\xb5\x2f\xfd", kCompressed},
      {"\xfd\x37zXZ", kCompressed},
      {"BZh91AY", kCompressed},
  };
  if (lines.empty()) return absl::OkStatus();
  for (const Signature& signature : kSignatures) {
    if (absl::StartsWith(lines.front(), signature.magic)) {
      return absl::InvalidArgumentError(signature.message);
    }
  }
  static const LazyRE2 kUnmarkedUtf16 = {R"(^\x00?([^\x00]\x00){3})", RE2::Latin1};
  if (RE2::PartialMatch(lines.front(), *kUnmarkedUtf16)) return absl::InvalidArgumentError(kUtf16);
  return absl::OkStatus();
}

absl::Status RefuseJsonDocument(std::span<const std::string> lines) {
  constexpr size_t kStartBytes = 256;
  std::string start;
  for (const std::string& line : lines) {
    if (start.size() < kStartBytes) absl::StrAppend(&start, line.substr(0, kStartBytes), "\n");
  }
  static const LazyRE2 kArray = {R"(^\s*\[\s*\{\s*")", RE2::Latin1};
  static const LazyRE2 kIndented = {R"(^\s*\{[ \t]*\n\s*")", RE2::Latin1};
  if (RE2::PartialMatch(start, *kArray)) {
    return absl::InvalidArgumentError(
        "is a JSON array; save it with one object a line, as `jq -c '.[]'` does");
  }
  if (RE2::PartialMatch(start, *kIndented)) {
    return absl::InvalidArgumentError(
        "is JSON spread over lines; save it with one object a line, as `jq -c .` does");
  }
  return absl::OkStatus();
}

}  // namespace sparsecore
