#include "server/access/identities.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "engine/base/status.h"
#include "re2/re2.h"
#include "server/text/small_file.h"

namespace sparsecore {
namespace {

absl::Status AddRights(absl::string_view names, Rights& rights) {
  for (const absl::string_view name :
       absl::StrSplit(names, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    const auto* const known = std::ranges::find_if(
        kRightNames, [&](const auto& right) { return absl::EqualsIgnoreCase(right.first, name); });
    if (known == kRightNames.end()) {
      return absl::InvalidArgumentError("the rights are score, read, feedback and admin");
    }
    rights = rights | known->second;
  }
  return absl::OkStatus();
}

absl::Status CheckIdentities(const IdentitiesByName& identities) {
  std::map<std::string, std::string> owners;
  for (const auto& [name, identity] : identities) {
    if (identity.rights == Rights::kNone ||
        (identity.token_file.empty() && identity.certificate_names.empty())) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the identity ", name, " needs `rights`, and a `token-file` or a `certificate-name`"));
    }
    for (const std::string& certificate : identity.certificate_names) {
      const std::string& owner = owners.try_emplace(certificate, name).first->second;
      if (owner == name) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("the identities ", owner, " and ", name, " share a certificate-name"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SetIdentityKey(absl::string_view setting, IdentitiesByName& identities) {
  std::string name;
  std::string key;
  std::string value;
  if (!RE2::FullMatch({setting.data(), setting.size()}, R"(([\w.@-]{1,64})\.([\w-]+)=(.+))", &name,
                      &key, &value)) {
    return absl::InvalidArgumentError(
        "write NAME.KEY=VALUE, such as collector.rights=score, with a NAME of letters and digits");
  }
  Identity& identity = identities[name];
  absl::StrReplaceAll({{"_", "-"}}, &key);
  if (key == "rights") return AddRights(value, identity.rights);
  if (key == "token-file") {
    identity.token_file = value;
  } else if (key == "certificate-name") {
    identity.certificate_names.push_back(value);
  } else {
    return absl::InvalidArgumentError(absl::StrCat(
        "an identity has no key '", key, "'; it has rights, token-file and certificate-name"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ReadTokenFile(const std::string& path) {
  constexpr size_t kMinBytes = 16;
  constexpr size_t kMaxBytes = 4096;
  SC_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path));
  std::vector<std::string> tokens =
      absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  bool valid = !tokens.empty();
  for (std::string& token : tokens) {
    absl::StripAsciiWhitespace(&token);
    valid = valid && token.size() >= kMinBytes && token.size() <= kMaxBytes &&
            std::ranges::all_of(token, absl::ascii_isgraph);
  }
  if (valid) return tokens;
  return absl::InvalidArgumentError(
      absl::StrCat(path, " must hold one token a line, each of ", kMinBytes, " to ", kMaxBytes,
                   " ASCII characters with no spaces; `openssl rand -hex 32` makes one"));
}

absl::StatusOr<std::unique_ptr<Identities>> Identities::Open(IdentitiesByName identities) {
  SC_RETURN_IF_ERROR(CheckIdentities(identities));
  std::unique_ptr<Identities> opened(new Identities(std::move(identities)));
  SC_RETURN_IF_ERROR(opened->ReadTokens(opened->tokens_));
  return opened;
}

absl::Status Identities::ReadTokens(Tokens& tokens) const {
  absl::Status status;
  std::map<std::string, const Named*> owners;
  for (const Named& named : identities_) {
    if (named.second.token_file.empty()) continue;
    const auto read = ReadTokenFile(named.second.token_file);
    status.Update(read.status());
    tokens[&named] = read.value_or(std::vector<std::string>());
    if (!read.ok()) continue;
    for (const std::string& token : *read) {
      const Named* const owner = owners.try_emplace(token, &named).first->second;
      if (owner == &named) continue;
      std::erase(tokens[owner], token);
      std::erase(tokens[&named], token);
      status.Update(absl::InvalidArgumentError(absl::StrCat(
          "the identities ", owner->first, " and ", named.first, " share a token; give each one")));
    }
  }
  return status;
}

std::vector<std::string> Identities::Reload() {
  Tokens fresh;
  outages_.Note(ReadTokens(fresh));
  std::vector<std::string> changed;
  const std::lock_guard lock(mutex_);
  for (const auto& [named, tokens] : fresh) {
    if (tokens != tokens_[named]) changed.push_back(named->first);
  }
  tokens_.swap(fresh);
  return changed;
}

const Identities::Named* Identities::FindByToken(absl::string_view token) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [named, tokens] : tokens_) {
    for (const std::string& known : tokens) {
      // In a time that does not tell how much of a guess was right.
      if (known.size() == token.size() &&
          CRYPTO_memcmp(known.data(), token.data(), token.size()) == 0) {
        return named;
      }
    }
  }
  return nullptr;
}

const Identities::Named* Identities::FindByCertificate(std::span<const std::string> names) const {
  for (const std::string& name : names) {
    for (const Named& named : identities_) {
      if (std::ranges::count(named.second.certificate_names, name) > 0) return &named;
    }
  }
  return nullptr;
}

}  // namespace sparsecore
