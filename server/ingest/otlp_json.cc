#include "server/ingest/otlp_json.h"

#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/type_resolver_util.h"
#include "proto/otlp.pb.h"

namespace sparsecore {

namespace {

using OtlpRequest = opentelemetry::proto::collector::logs::v1::ExportLogsServiceRequest;

// Our copy of the protocol calls its texts bytes, which JSON would want in base64.
google::protobuf::util::TypeResolver* OtlpTypesWithTexts() {
  google::protobuf::FileDescriptorProto file;
  OtlpRequest::descriptor()->file()->CopyTo(&file);
  for (auto& message : *file.mutable_message_type()) {
    for (auto& field : *message.mutable_field()) {
      if (field.name() == "key" || field.name() == "string_value") {
        field.set_type(google::protobuf::FieldDescriptorProto::TYPE_STRING);
      }
    }
  }
  auto* const pool = new google::protobuf::DescriptorPool();
  pool->BuildFile(file);
  return google::protobuf::util::NewTypeResolverForDescriptorPool("", pool);
}

}  // namespace

absl::StatusOr<std::string> OtlpFromJson(absl::string_view json) {
  constexpr size_t kMostQuoted = 300;
  static google::protobuf::util::TypeResolver* const kTypes = OtlpTypesWithTexts();
  google::protobuf::util::JsonParseOptions options;
  // As OTLP asks, and our copy lacks those that we don't read.
  options.ignore_unknown_fields = true;
  std::string bytes;
  const auto status = google::protobuf::util::JsonToBinaryString(
      kTypes, "/" + OtlpRequest::descriptor()->full_name(), {json.data(), json.size()}, &bytes,
      options);
  if (status.ok()) return bytes;
  return absl::InvalidArgumentError(
      absl::StrCat("the body is not an export of logs in OTLP's JSON: ",
                   status.message().ToString().substr(0, kMostQuoted)));
}

}  // namespace sparsecore
