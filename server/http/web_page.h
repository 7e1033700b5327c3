#ifndef SPARSECORE_SERVER_HTTP_WEB_PAGE_H_
#define SPARSECORE_SERVER_HTTP_WEB_PAGE_H_

#include <map>
#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "server/http/http_server.h"

namespace sparsecore {

struct WebFile {
  absl::string_view name;
  absl::string_view text;
};

// Those of server/web. The build generates this function.
std::span<const WebFile> WebFiles();

// The page at /, and its other files beside it.
std::map<std::string, HttpRoute> WebPageRoutes();

// For every response on its port. The page may load nothing but its own files, run no inline
// script, turn no string into markup, and be shown in no frame.
std::map<std::string, std::string> SecurityHeaders();

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_HTTP_WEB_PAGE_H_
