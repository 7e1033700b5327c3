#include "server/rpc/json_calls.h"

#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "engine/base/status.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/type_resolver_util.h"
#include "grpcpp/client_context.h"
#include "grpcpp/support/sync_stream.h"
#include "proto/admin.grpc.pb.h"
#include "proto/backup.grpc.pb.h"
#include "proto/findings.grpc.pb.h"
#include "proto/replication.grpc.pb.h"
#include "proto/scoring.grpc.pb.h"
#include "proto/triage.grpc.pb.h"
#include "server/base/json.h"
#include "server/rpc/call_guard.h"
#include "server/rpc/calls.h"
#include "server/rpc/grpc_port.h"
#include "server/scoring/wire_request.h"

namespace sparsecore {

namespace {

namespace pb = google::protobuf;

constexpr char kJsonType[] = "application/json";

// "list_findings", of ListFindings.
std::string SnakeCase(absl::string_view name) {
  std::string words;
  for (const char c : name) {
    if (absl::ascii_isupper(c) && !words.empty()) words += '_';
    words += absl::ascii_tolower(c);
  }
  return words;
}

// With any other, protobuf does not know a Timestamp for what it is.
constexpr char kTypePrefix[] = "type.googleapis.com";

std::string UrlOf(const pb::Descriptor& type) {
  return absl::StrCat(kTypePrefix, "/", type.full_name());
}

// It converts without building a message, which could take fifty times the request's size.
pb::util::TypeResolver* OurTypes() {
  static pb::util::TypeResolver* const kTypes =
      pb::util::NewTypeResolverForDescriptorPool(kTypePrefix, pb::DescriptorPool::generated_pool());
  return kTypes;
}

absl::StatusOr<grpc::Slice> Encoded(const pb::Descriptor& type, absl::string_view body) {
  // The limit on bodies in memory counts them as they came, so only one is inflated at a time.
  static auto& inflating = *new std::mutex();
  std::unique_lock<std::mutex> turn(inflating, std::defer_lock);
  if (IsCompressed(body)) turn.lock();
  RequestBytes inflated;
  SC_ASSIGN_OR_RETURN(const absl::string_view json, inflated.Inflate(body, kMaxRequestBytes));
  std::string bytes;
  if (absl::StripAsciiWhitespace(json).empty()) return grpc::Slice();
  const auto status =
      pb::util::JsonToBinaryString(OurTypes(), UrlOf(type), {json.data(), json.size()}, &bytes);
  if (status.ok()) return grpc::Slice(bytes);
  constexpr size_t kMostQuoted = 300;
  return absl::InvalidArgumentError(
      absl::StrCat("the body is not a ", type.name(),
                   " in JSON: ", status.message().ToString().substr(0, kMostQuoted)));
}

absl::Status AppendJsonLine(const pb::Descriptor& type, grpc::ByteBuffer& message,
                            std::string& lines) {
  grpc::Slice bytes;
  SC_RETURN_IF_ERROR(FromGrpc(message.DumpToSingleSlice(&bytes)));
  pb::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  const auto status = pb::util::BinaryToJsonString(OurTypes(), UrlOf(type),
                                                   {bytes.begin(), bytes.end()}, &lines, options);
  lines += '\n';
  return status.ok() ? absl::OkStatus() : absl::InternalError(status.message().ToString());
}

absl::StatusOr<HttpResponse> PassOn(grpc::Channel& server, const pb::MethodDescriptor& method,
                                    const HttpRequest& request) {
  // A watch would never end, so it gives what comes in this time, and its caller asks again.
  constexpr absl::Duration kWatchTime = absl::Seconds(2);
  constexpr size_t kMaxWatchBytes = size_t{4} << 20;
  SC_ASSIGN_OR_RETURN(const grpc::Slice bytes, Encoded(*method.input_type(), request.body));

  grpc::ClientContext context;
  RelayCredentials(CredentialsOf(request), context);
  const bool watches = absl::StartsWith(method.name(), "Watch");
  const absl::Time end = watches ? absl::Now() + kWatchTime : absl::InfiniteFuture();
  if (watches) context.set_deadline(absl::ToChronoTime(end));
  const std::string path = absl::StrCat("/", method.service()->full_name(), "/", method.name());
  // On the wire, every kind of call is a stream in each direction.
  using Factory = grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>;
  const std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>> stream(
      Factory::Create(&server, {path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING},
                      &context));
  const std::stop_callback cancel(request.stop, [&context] { context.TryCancel(); });
  stream->WriteLast(grpc::ByteBuffer(&bytes, 1), {});

  HttpResponse response = {.content_type =
                               method.server_streaming() ? "application/jsonl" : kJsonType};
  absl::Status printed;
  const auto is_full = [&] { return watches && response.body.size() > kMaxWatchBytes; };
  for (grpc::ByteBuffer message; stream->Read(&message);) {
    if (!is_full()) printed.Update(AppendJsonLine(*method.output_type(), message, response.body));
    if (is_full()) context.TryCancel();
  }
  const absl::Status status = FromGrpc(stream->Finish());
  SC_RETURN_IF_ERROR(printed);
  const bool was_cut = watches && (absl::IsDeadlineExceeded(status) || absl::IsCancelled(status));
  if (!status.ok() && !was_cut) return status;
  const auto& metadata = context.GetServerInitialMetadata();
  if (const auto after = metadata.find("after"); after != metadata.end()) {
    response.headers["After"].assign(after->second.data(), after->second.size());
  }
  return response;
}

int HttpStatusOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kAlreadyExists:
      return 409;
    case absl::StatusCode::kResourceExhausted:
      // Shippers send again after a 429, which no request that is too large should be.
      return absl::StrContains(status.message(), "send smaller") ? 413 : 429;
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kUnavailable:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

}  // namespace

Credentials CredentialsOf(const HttpRequest& request) {
  Credentials shown = {.address = request.peer, .certificate_names = request.certificate_names};
  if (const auto header = request.header("authorization")) shown.token = BearerToken(*header);
  return shown;
}

HttpResponse HttpError(const absl::Status& status) {
  HttpResponse response = {
      .status = HttpStatusOf(status),
      .content_type = kJsonType,
      .body =
          Dump({{"code", status.raw_code()}, {"message", std::string(status.message())}}) + "\n"};
  if (absl::IsUnauthenticated(status)) response.headers["WWW-Authenticate"] = "Bearer";
  return response;
}

std::map<std::string, HttpRoute> JsonCallRoutes(const std::shared_ptr<grpc::Channel>& server,
                                                const AccessControl& access) {
  std::map<std::string, HttpRoute> routes;
  for (const char* name :
       {v1::Scoring::service_full_name(), v1::Admin::service_full_name(),
        v1::Findings::service_full_name(), v1::Triage::service_full_name(),
        v1::Backups::service_full_name(), v1::Replication::service_full_name()}) {
    const pb::ServiceDescriptor& service =
        *pb::DescriptorPool::generated_pool()->FindServiceByName(name);
    for (int index = 0; index < service.method_count(); ++index) {
      const pb::MethodDescriptor& method = *service.method(index);
      routes["/v1/" + SnakeCase(method.name())] = {
          .answer =
              [server, &method](const HttpRequest& request) {
                absl::StatusOr<HttpResponse> response = PassOn(*server, method, request);
                return response.ok() ? *std::move(response) : HttpError(response.status());
              },
          .slow = true,
          .max_body_bytes = kMaxRequestBytes,
          // The call checks its own right. This keeps strangers from having a body read.
          .screen = [&access, &method](const HttpRequest& request) -> std::optional<HttpResponse> {
            const absl::Status known =
                access.Admit(CredentialsOf(request), method.name(), kAnyRight).status();
            if (known.ok()) return std::nullopt;
            return HttpError(known);
          }};
    }
  }
  return routes;
}

}  // namespace sparsecore
