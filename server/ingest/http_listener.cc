#include "server/ingest/http_listener.h"

#include <map>

#include "absl/strings/match.h"
#include "engine/base/status.h"
#include "google/protobuf/unknown_field_set.h"
#include "google/protobuf/util/json_util.h"
#include "server/base/text.h"
#include "server/http/same_site.h"
#include "server/http/web_page.h"
#include "server/ingest/otlp_reader.h"
#include "server/rpc/json_calls.h"

namespace sparsecore {

namespace {

constexpr char kProtobufType[] = "application/x-protobuf";

bool HasType(const HttpRequest& request, absl::string_view type) {
  return absl::StartsWithIgnoreCase(request.header("content-type").value_or(""), type);
}

// OTLP answers in the request's encoding.
HttpResponse OtlpError(const HttpRequest& request, const absl::Status& status) {
  HttpResponse response = HttpError(status);
  if (!HasType(request, kProtobufType)) return response;
  google::protobuf::UnknownFieldSet message;  // A google.rpc.Status.
  message.AddVarint(1, status.raw_code());
  message.AddLengthDelimited(2, ValidUtf8(status.message()));
  response.content_type = kProtobufType;
  message.SerializeToString(&response.body);
  return response;
}

HttpResponse OtlpReceipt(const HttpRequest& request, const OtlpExports::Response& receipt) {
  if (HasType(request, kProtobufType)) {
    return {.content_type = kProtobufType, .body = receipt.SerializeAsString()};
  }
  HttpResponse response = {.content_type = "application/json"};
  google::protobuf::util::MessageToJsonString(receipt, &response.body);
  return response;
}

}  // namespace

absl::Status HttpListener::Start() {
  constexpr size_t kThreads = 32;  // Each answers one call at a time, and mostly waits.
  if (!options_.listen) return absl::OkStatus();
  std::vector<std::string> hosts = options_.hosts;
  hosts.push_back(options_.listen->host);
  const auto screen = [this, site = SameSite(std::move(hosts), access_.tls())](
                          const HttpRequest& request) -> std::optional<HttpResponse> {
    const absl::Status ours = site.Check(request);
    if (ours.ok()) return std::nullopt;
    access_.audit().Deny({.who = AuditEntry::kAnonymous, .address = request.peer, .action = "Http"},
                         ours.message());
    return HttpError(ours);
  };
  SC_ASSIGN_OR_RETURN(server_, HttpServer::Bind(*options_.listen, "--http-listen",
                                                {.max_connections = max_connections_,
                                                 .threads = kThreads,
                                                 .tls = access_.tls(),
                                                 .screen = screen,
                                                 .headers = SecurityHeaders()}));
  std::map<std::string, HttpRoute> routes = JsonCallRoutes(grpc_.InProcessChannel(), access_);
  routes.merge(WebPageRoutes());
  routes["/v1/logs"] = OtlpRoute();
  server_->Serve(std::move(routes));
  return absl::OkStatus();
}

HttpRoute HttpListener::OtlpRoute() {
  const auto answer = [this](const HttpRequest& request) {
    const absl::StatusOr<OtlpExports::Response> receipt =
        exports_.Score({.bytes = request.body,
                        .is_json = !HasType(request, kProtobufType),
                        .peer = request.peer,
                        .is_cancelled = [&] { return request.stop.stop_requested(); }});
    if (receipt.ok()) return OtlpReceipt(request, *receipt);
    exports_.CountFailure(receipt.status());
    return OtlpError(request, receipt.status());
  };
  const auto screen = [this](const HttpRequest& request) -> std::optional<HttpResponse> {
    absl::Status status = access_.Admit(CredentialsOf(request), "Export", Rights::kScore).status();
    if (status.ok() && exports_.waiting() >= OtlpExports::kMaxWaiting) status = TooManyExports();
    if (!status.ok()) return OtlpError(request, status);
    if (HasType(request, kProtobufType) || HasType(request, "application/json")) {
      return std::nullopt;
    }
    return HttpResponse{.status = 415, .body = "send application/x-protobuf or application/json\n"};
  };
  return {.answer = answer, .slow = true, .max_body_bytes = kMaxOtlpBytes, .screen = screen};
}

void HttpListener::AddMetrics(MetricPage& page) const {
  (server_ == nullptr ? ConnectionStats() : server_->stats()).AddMetrics("http", page);
}

void HttpListener::Drain(absl::Time deadline) {
  if (server_ != nullptr) server_->Stop(deadline - clock_());
}

std::optional<Address> HttpListener::address() const {
  if (server_ == nullptr) return std::nullopt;
  return server_->address();
}

}  // namespace sparsecore
