// Formats that name a value by its place.

#include <algorithm>
#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "engine/events/formats/splitters.h"
#include "engine/events/limits.h"
#include "engine/events/values/text.h"

namespace sparsecore {
namespace {

bool IsPortNumber(absl::string_view text) {
  return !text.empty() && text.size() <= 5 && std::ranges::all_of(text, absl::ascii_isdigit);
}

void TakeCommaColumns(absl::string_view& line, std::initializer_list<absl::string_view> names,
                      Record& fields) {
  for (const absl::string_view name : names) fields.Add(name, TakeUntil(line, ","));
}

}  // namespace

bool SplitZeekRow(absl::string_view line, Record& fields, std::string& scratch) {
  static constexpr absl::string_view kColumns[] = {"ts",        "uid",       "id.orig_h",
                                                   "id.orig_p", "id.resp_h", "id.resp_p"};
  // The time is followed by a connection's id, which starts with a C.
  const size_t id = line.substr(0, 40).find('C');
  if (id == absl::string_view::npos) return false;
  const absl::string_view start = line.substr(0, id);
  const absl::string_view tab = absl::EndsWith(start, "\t") ? "\t" : kEscapedTab;
  if (!absl::EndsWith(start, tab)) return false;
  for (const absl::string_view name : kColumns) fields.Add(name, TakeUntil(line, tab));
  if (fields[1].value.size() < 12 || !std::ranges::all_of(fields[1].value, absl::ascii_isalnum) ||
      !IsPortNumber(fields[3].value) || !IsPortNumber(fields[5].value)) {
    return false;
  }
  while (!line.empty() && fields.size() <= kMaxFields) {
    const absl::string_view value = TakeUntil(line, tab);
    scratch.clear();
    absl::StrAppend(&scratch, "column_", fields.size() + 1);
    fields.Add(scratch, value == "-" || value == "(empty)" ? "" : value);
  }
  return true;
}

bool SplitFilterlog(absl::string_view line, Record& fields) {
  TakeCommaColumns(line,
                   {"rule", "subrule", "anchor", "tracker", "interface", "reason", "action",
                    "direction", "ip.version"},
                   fields);
  const absl::string_view version = fields[fields.size() - 1].value;
  if (version == "4") {
    TakeCommaColumns(
        line, {"ip.tos", "ip.ecn", "ip.ttl", "ip.id", "ip.offset", "ip.flags", "proto_id", "proto"},
        fields);
  } else if (version == "6") {
    TakeCommaColumns(line, {"ip.tos", "ip.flow", "ip.ttl", "proto", "proto_id"}, fields);
  } else {
    return false;
  }
  const absl::string_view protocol = FindValue(fields, "proto_id").value_or("");
  const bool is_tcp = protocol == "6";
  const bool is_udp = protocol == "17";
  TakeCommaColumns(line, {"length", "src_ip", "dst_ip"}, fields);
  if (is_tcp || is_udp) TakeCommaColumns(line, {"src_port", "dst_port", "data_length"}, fields);
  if (is_tcp) {
    TakeCommaColumns(line,
                     {"tcp.flags", "tcp.seq", "tcp.ack", "tcp.window", "tcp.urgent", "tcp.options"},
                     fields);
  }
  while (!line.empty() && fields.size() <= kMaxFields) TakeCommaColumns(line, {"detail"}, fields);
  return true;
}

}  // namespace sparsecore
