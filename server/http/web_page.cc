#include "server/http/web_page.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace sparsecore {

std::map<std::string, HttpRoute> WebPageRoutes() {
  const std::map<absl::string_view, std::string> types = {{".html", "text/html"},
                                                          {".css", "text/css"},
                                                          {".js", "text/javascript"},
                                                          {".svg", "image/svg+xml"}};
  std::map<std::string, HttpRoute> routes;
  for (const WebFile& file : WebFiles()) {
    HttpResponse response = {
        .content_type = types.at(file.name.substr(file.name.rfind('.'))) + "; charset=utf-8",
        .body = std::string(file.text)};
    routes[absl::StrCat("/", file.name == "index.html" ? "" : file.name)].answer =
        [response = std::move(response)](const HttpRequest&) { return response; };
  }
  return routes;
}

std::map<std::string, std::string> SecurityHeaders() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
           "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
           "require-trusted-types-for 'script'; trusted-types 'none'"},
          {"X-Content-Type-Options", "nosniff"},
          {"Referrer-Policy", "same-origin"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"Cache-Control", "no-store"}};
}

}  // namespace sparsecore
