#include "server/text/text.h"

#include "absl/strings/escaping.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace sparsecore {

std::string ValidUtf8(absl::string_view bytes) {
  using nlohmann::json;
  return json::parse(json(std::string(bytes)).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string Printable(absl::string_view bytes) {
  static const RE2& control = *new RE2(R"((?s)(.*?)([\p{Cc}\p{Cf}\p{Zl}\p{Zp}]))");
  const std::string text = ValidUtf8(bytes);
  re2::StringPiece rest(text);
  std::string printable;
  for (std::string plain, special; RE2::Consume(&rest, control, &plain, &special);) {
    printable += plain + absl::CHexEscape(special);
  }
  return printable.append(rest.data(), rest.size());
}

}  // namespace sparsecore
