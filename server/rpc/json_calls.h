#ifndef SPARSECORE_SERVER_RPC_JSON_CALLS_H_
#define SPARSECORE_SERVER_RPC_JSON_CALLS_H_

#include <map>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "grpcpp/channel.h"
#include "server/access/access_control.h"
#include "server/http/http_server.h"

namespace sparsecore {

// A route for each of our RPCs, such as POST /v1/list_findings, with protobuf's own mapping to
// JSON. It passes the call on through `server`, so the rights, the limits and the audit log are
// gRPC's. docs/api.md has the rules.
std::map<std::string, HttpRoute> JsonCallRoutes(const std::shared_ptr<grpc::Channel>& server,
                                                const AccessControl& access);

// The result points into `request`.
Credentials CredentialsOf(const HttpRequest& request);

// With gRPC's code and the message as JSON, as in a google.rpc.Status.
HttpResponse HttpError(const absl::Status& status);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_RPC_JSON_CALLS_H_
