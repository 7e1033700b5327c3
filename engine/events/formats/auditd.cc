#include <algorithm>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "engine/events/formats/pair_scanner.h"
#include "engine/events/formats/splitters.h"
#include "engine/events/limits.h"
#include "engine/events/values/text.h"

namespace sparsecore {
namespace {

// What a user can choose is written in quotes or, if it holds a space or worse, in hexadecimal.
bool IsAuditHex(const PairScanner::Pair& pair, absl::string_view type) {
  static constexpr absl::string_view kChosen[] = {"acct", "cmd", "comm", "cwd",  "data",
                                                  "exe",  "key", "name", "path", "proctitle"};
  const auto is_digit = [](char c) { return absl::ascii_isdigit(c) || (c >= 'A' && c <= 'F'); };
  if (pair.quoted || pair.value.size() % 2 != 0 || !std::ranges::all_of(pair.value, is_digit)) {
    return false;
  }
  const bool is_argument = type == "EXECVE" && pair.key.size() > 1 && pair.key[0] == 'a' &&
                           absl::ascii_isdigit(pair.key[1]) && !absl::EndsWith(pair.key, "_len");
  return is_argument || absl::c_linear_search(kChosen, pair.key);
}

// A NUL stands between the arguments of a command.
absl::string_view DecodeAuditHex(absl::string_view hex, std::string& scratch) {
  scratch.clear();
  for (size_t at = 0; at < hex.size(); at += 2) {
    uint32_t byte = 0;
    const bool is_text = absl::SimpleHexAtoi(hex.substr(at, 2), &byte) && byte != 0;
    scratch.push_back(is_text ? static_cast<char>(byte) : ' ');
  }
  return scratch;
}

void AddAuditPairs(absl::string_view text, absl::string_view type, Record& fields,
                   std::string& scratch) {
  PairScanner scanner(text, {});
  for (PairScanner::Pair pair; fields.size() <= kMaxFields && scanner.Next(pair);) {
    // As in "addr=10.0.0.5, terminal=ssh" and "SADDR={ laddr=10.0.0.5 lport=22 }".
    if (!pair.quoted) pair.value = pair.value.substr(0, pair.value.find_last_not_of(" ,{}") + 1);
    fields.Add(pair.key.empty() ? kRawLineField : pair.key,
               IsAuditHex(pair, type) ? DecodeAuditHex(pair.value, scratch) : pair.value);
  }
}

}  // namespace

// [node=N] type=T msg=audit(TIME:SERIAL): pairs [msg='a program's pairs'] [GS enriched pairs]
bool SplitAuditd(absl::string_view line, Record& fields, std::string& scratch) {
  const absl::string_view node = absl::ConsumePrefix(&line, "node=") ? TakeUntil(line, " ") : "";
  if (!absl::ConsumePrefix(&line, "type=")) return false;
  const absl::string_view type = TakeUntil(line, " ");
  absl::ConsumePrefix(&line, "msg=");
  if (!absl::ConsumePrefix(&line, "audit(") || !absl::StrContains(line, ')')) return false;
  const absl::string_view stamp = TakeUntil(line, ")");
  line.remove_prefix(std::min(line.find_first_not_of(": "), line.size()));
  fields.Add("type", type);
  fields.Add("audit.time", stamp.substr(0, stamp.rfind(':')));
  fields.Add("node", node);

  absl::string_view raw = TakeUntil(line, absl::StrContains(line, '\x1d') ? "\x1d" : "#035");
  AddAuditPairs(TakeUntil(raw, "msg='"), type, fields, scratch);
  AddAuditPairs(absl::StripSuffix(Trim(raw), "'"), type, fields, scratch);
  AddAuditPairs(line, type, fields, scratch);
  return true;
}

}  // namespace sparsecore
