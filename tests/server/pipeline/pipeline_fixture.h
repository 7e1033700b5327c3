#ifndef SPARSECORE_TESTS_SERVER_PIPELINE_PIPELINE_FIXTURE_H_
#define SPARSECORE_TESTS_SERVER_PIPELINE_PIPELINE_FIXTURE_H_

#include <atomic>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "grpcpp/support/sync_stream.h"
#include "proto/findings.grpc.pb.h"
#include "proto/otlp.pb.h"
#include "server/base/json.h"
#include "tests/server/serving.h"
#include "tests/support/eventually.h"
#include "tests/support/loopback_socket.h"

namespace sparsecore {

namespace otlp = opentelemetry::proto::collector::logs::v1;

// The whole lines of a file that may be growing.
inline std::vector<Json> ReadJsonLines(const std::string& path) {
  std::vector<Json> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line) && !file.eof();) {
    lines.push_back(Json::parse(line));
  }
  return lines;
}

// Any kind of RPC, with one encoded request. Returns the last response.
inline absl::StatusOr<std::string> CallRaw(grpc::Channel& channel, const std::string& method,
                                           const std::string& request,
                                           grpc::ClientContext& context) {
  using Factory = grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>;
  const std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>> stream(
      Factory::Create(&channel, {method.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING},
                      &context));
  const grpc::Slice bytes(request);
  stream->WriteLast(grpc::ByteBuffer(&bytes, 1), {});
  grpc::Slice last;
  for (grpc::ByteBuffer response; stream->Read(&response);) response.DumpToSingleSlice(&last);
  SC_RETURN_IF_ERROR(FromGrpc(stream->Finish()));
  return std::string(last.begin(), last.end());
}

struct HttpReply {
  Json json() const { return Json::parse(body); }

  int status = 0;
  std::string head;
  std::string body;
};

// A server with every listener but syslog's TLS, and a file of findings. Unless a test adds a
// version of its own, every event alerts.
class PipelineTest : public ServingTest {
 protected:
  static constexpr char kExport[] = "/opentelemetry.proto.collector.logs.v1.LogsService/Export";

  PipelineTest() {
    AddVersion(UntrainedModel(1, /*threshold=*/0));
    const Address any_port = {"127.0.0.1", 0};
    options_.http_listen = options_.otlp_listen = options_.syslog.listen.udp =
        options_.syslog.listen.tcp = any_port;
    options_.findings.file = dir_.Path("findings.jsonl");
    options_.access.audit_log = dir_.Path("audit.jsonl");
    options_.registry.clock = [this] { return absl::Now() + absl::Hours(hours_ahead_.load()); };
  }
  ~PipelineTest() override { server_.reset(); }

  double Metric(const std::string& series) const {
    return FetchMetric(server_->metrics_address().port, "sparsecore_" + series);
  }
  bool Reaches(const std::string& series, double value) const {
    return Eventually([&] { return Metric(series) == value; });
  }

  // Stops the server, so that all are there.
  std::vector<Json> FinalFindings() {
    server_.reset();
    return ReadJsonLines(options_.findings.file);
  }

  // Oldest first.
  std::vector<v1::ListAlertsResponse::Alert> Alerts() {
    const v1::ListAlertsResponse listed = Admin(&v1::Admin::Stub::ListAlerts).value();
    return {listed.alerts().rbegin(), listed.alerts().rend()};
  }

  void ScoreFrom(const std::string& source, const std::string& line = "pump trips", int times = 1) {
    Record record;
    record.Add("source", source);
    record.Add(kRawLineField, line);
    Score(std::vector(times, record));
  }

  absl::StatusOr<otlp::ExportLogsServiceResponse> Export(const std::string& request) const {
    grpc::ClientContext context;
    context.set_compression_algorithm(GRPC_COMPRESS_GZIP);
    SC_ASSIGN_OR_RETURN(
        const std::string bytes,
        CallRaw(*DirectChannel(server_->otlp_address()->ToString()), kExport, request, context));
    otlp::ExportLogsServiceResponse response;
    EXPECT_TRUE(response.ParseFromString(bytes));
    return response;
  }

  // Each of `headers` ends in CRLF.
  HttpReply Http(const std::string& target, const std::string& body = "",
                 const std::string& headers = "") const {
    const LoopbackSocket connection = LoopbackSocket::To(server_->http_address()->port);
    connection.Send(absl::StrCat(target, " HTTP/1.0\r\nContent-Length: ", body.size(), "\r\n",
                                 headers, "\r\n", body));
    const std::string reply = connection.ReceiveAll();
    const size_t end = reply.find("\r\n\r\n");
    return {std::stoi(reply.substr(sizeof("HTTP/1.0"))), reply.substr(0, end),
            reply.substr(end + 4)};
  }

  Json Post(const std::string& call, const Json& request = Json::object()) const {
    const HttpReply reply = Http("POST /v1/" + call, Dump(request));
    EXPECT_EQ(reply.status, 200) << reply.body;
    return reply.json();
  }

  LoopbackSocket SyslogTcp(int from = 1) const {
    return LoopbackSocket::To(server_->syslog_addresses().tcp->port, SOCK_STREAM, from);
  }
  LoopbackSocket SyslogUdp(int from = 1) const {
    return LoopbackSocket::To(server_->syslog_addresses().udp->port, SOCK_DGRAM, from);
  }

  std::atomic<int> hours_ahead_ = 0;  // Of the server's clock.
};

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SERVER_PIPELINE_PIPELINE_FIXTURE_H_
