#include "server/alerts/parties.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "engine/features/text/cues.h"
#include "re2/re2.h"
#include "server/base/text.h"
#include "server/net/address.h"

namespace sparsecore {

namespace {

// Matches a whole name in lower case, or the end of a nested one. `names` leave out the marks
// between words, so that "srcip" stands for src_ip, src.ip and "Src IP".
class Names {
 public:
  explicit Names(const char* names) : pattern_(names) {}

  bool Include(absl::string_view name) const {
    for (size_t dot = 0; dot != absl::string_view::npos; name.remove_prefix(dot + 1)) {
      std::string bare = absl::AsciiStrToLower(name);
      std::erase_if(bare, [](char c) { return c == '.' || c == '_' || c == '-' || c == ' '; });
      if (RE2::FullMatch(bare, pattern_)) return true;
      dot = name.find('.');
    }
    return false;
  }

 private:
  const RE2 pattern_;
};

struct UsualNames {
  Names source_ip{
      "(src|source|client|remote|orig)(ip|ipv[46]|addr|address|ipaddress|networkaddress)?|saddr|"
      "sip|"
      "idorigh|cip|ipaddress|rhost|addr|源ip|源地址"};
  Names destination_ip{
      "(dst|dest|destination|server|target)(ip|ipv[46]|addr|address|ipaddress)?|daddr|dip|idresph|"
      "目的ip|目的地址"};
  Names source_port{"(src|source|client|remote|ip|c)port|spt|sport|idorigp|源端口"};
  Names destination_port{"(dst|dest|destination|server|target)port|dpt|dport|idrespp|目的端口"};
  Names user{"acct|usrname|operator"};
  Names host{"host|hostname|computer|computername|dvchost|devname|node|主机|主机名"};
};

using Texts = google::protobuf::RepeatedPtrField<std::string>;

// Adds `text` to `all`, and makes it `chief` if that has none yet.
void Note(absl::string_view text, Texts* all, std::string* chief = nullptr) {
  constexpr int kMost = 16;
  constexpr size_t kLongest = 255;
  if (text.empty() || text == "-" || text.size() > kLongest) return;
  const std::string valid = ValidUtf8(text);
  if (chief != nullptr && chief->empty()) *chief = valid;
  if (all->size() < kMost && std::ranges::find(*all, valid) == all->end()) *all->Add() = valid;
}

// 0 if it is not one.
uint32_t AsPort(absl::string_view text) {
  uint32_t port = 0;
  return absl::SimpleAtoi(text, &port) && port <= UINT16_MAX ? port : 0;
}

bool IsIpAddress(absl::string_view text) {
  constexpr size_t kLongest = 45;
  return text.size() <= kLongest && text.find_first_of("/%") == absl::string_view::npos &&
         text.find('\0') == absl::string_view::npos && Subnet::Parse(std::string(text)).ok();
}

void NoteField(Field field, v1::Parties& parties) {
  static const auto& names = *new UsualNames();
  const auto [name, value] = field;
  // In a web server's log, s- stands for the server.
  if (IsIpAddress(value)) {
    const bool is_destination = name == "s-ip" || names.destination_ip.Include(name);
    Note(value, parties.mutable_addresses(),
         is_destination                  ? parties.mutable_destination_ip()
         : names.source_ip.Include(name) ? parties.mutable_source_ip()
                                         : nullptr);
  } else if (name == "s-port" || names.destination_port.Include(name)) {
    if (parties.destination_port() == 0) parties.set_destination_port(AsPort(value));
  } else if (names.source_port.Include(name)) {
    if (parties.source_port() == 0) parties.set_source_port(AsPort(value));
  } else if (NamesAUser(name) || absl::EndsWith(name, "user.name") || names.user.Include(name)) {
    Note(value, parties.mutable_users(), parties.mutable_user());
  } else if (names.host.Include(name)) {
    // Such as url.host or destination.hostname, which is not where the event happened.
    const bool is_own = !absl::StrContains(name, '.') || name == "host.name" ||
                        name == "host.hostname" || absl::StrContains(name, "computer");
    Note(value, parties.mutable_hosts(), is_own ? parties.mutable_host() : nullptr);
  }
}

// As in "from 192.0.2.7 port 4242" and "to inside:192.0.2.9/502". The last of each counts, since a
// user name that an attacker chose comes before it.
void NoteSentence(absl::string_view text, v1::Parties& parties) {
  static const auto& end = *new RE2(
      R"((?i)\b(from|src|to|dst) (?:[a-z]\w*:)?(\d+\.\d+\.\d+\.\d+|[\da-f]*:[\da-f]*:[\da-f:]*))"
      R"((?:(?: port |[:/#])(\d+))?)",
      RE2::Latin1);
  const bool has_source = !parties.source_ip().empty();
  const bool has_destination = !parties.destination_ip().empty();
  re2::StringPiece rest(text.data(), text.size());
  for (std::string word, address, port; RE2::FindAndConsume(&rest, end, &word, &address, &port);) {
    if (!IsIpAddress(address)) continue;
    Note(address, parties.mutable_addresses());
    if (absl::EqualsIgnoreCase(word, "from") || absl::EqualsIgnoreCase(word, "src")) {
      if (has_source) continue;
      parties.set_source_ip(address);
      parties.set_source_port(AsPort(port));
    } else if (!has_destination) {
      parties.set_destination_ip(address);
      parties.set_destination_port(AsPort(port));
    }
  }
}

}  // namespace

v1::Parties FindParties(const Record& fields, Field source) {
  static const auto& host_name = *new RE2(R"([A-Za-z][\w.-]*)");
  v1::Parties parties;
  // Under the name "source", an address is the device that sent the event.
  const bool is_sender = source.name.empty() || source.name == "source";
  NoteField({is_sender ? "" : source.name, source.value}, parties);
  for (size_t index = 0; index < fields.size(); ++index) {
    if (fields[index].name == kRawLineField) {
      NoteSentence(fields[index].value, parties);
    } else {
      NoteField(fields[index], parties);
    }
  }
  if (is_sender && RE2::FullMatch({source.value.data(), source.value.size()}, host_name)) {
    Note(source.value, parties.mutable_hosts(), parties.mutable_host());
  }
  return parties;
}

}  // namespace sparsecore
