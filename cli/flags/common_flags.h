#ifndef SPARSECORE_CLI_FLAGS_COMMON_FLAGS_H_
#define SPARSECORE_CLI_FLAGS_COMMON_FLAGS_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/flags/command.h"
#include "engine/base/status.h"
#include "engine/events/files/record_reader.h"
#include "engine/events/parser_settings.h"
#include "engine/events/survey/surveyed_file.h"
#include "engine/open_backend.h"
#include "grpcpp/channel.h"
#include "server/net/address.h"
#include "server/rpc/channel.h"

namespace sparsecore {

class Command;

// Their names start with `prefix`.
void AddChannelFlags(Command& command, ChannelOptions& options, const std::string& prefix = "--");

// Fails within a few seconds, naming the address, unless it can connect.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Address& server,
                                                       const ChannelOptions& options = {});

namespace v1 {
class GateLimits;
}  // namespace v1

// Flags that several commands take.

struct InputFile {
  std::string path;
  FileFormat format = FileFormat::kAuto;
  std::string encoding;

  absl::StatusOr<std::unique_ptr<RecordReader>> Open(const ParserSettings& settings) const {
    return RecordReader::Open(path, settings, format, encoding);
  }
};

// Where a command finds its models. Exactly one is set.
struct StoreOrServer {
  std::string store;
  std::optional<Address> server;
  ChannelOptions channel;
};

// For Command::Parsed(), of a type with a Parse().
template <typename Value, typename Slot>
auto ParserOf(Slot& slot) {
  return [&slot](const std::string& text) {
    SC_ASSIGN_OR_RETURN(slot, Value::Parse(text));
    return absl::OkStatus();
  };
}

void AddFormatFlag(Command& command, FileFormat& format);
void AddEncodingFlag(Command& command, std::string& encoding);
void AddInputFileFlags(Command& command, InputFile& input);
void AddParserFlags(Command& command, ParserSettings& settings);
// For a file of labelled events that a stored model reads.
void AddLabelFlags(Command& command, FileSurveyOptions& options);
void AddServerFlags(Command& command, std::optional<Address>& server, ChannelOptions& channel);
void AddStoreFlag(Command& command, std::string& store);
void AddTargetFlags(Command& command, StoreOrServer& target);
void AddBackendFlags(Command& command, std::string& backend, CardSettings& cards);
void AddCardFlags(Command& command, CardSettings& cards);
void AddJsonFlag(Command& command, bool& json);
// Sets only the limits that are given.
void AddGateFlags(Command& command, v1::GateLimits& limits);
// Such as 90s, 30m or 24h. A default of zero is not shown.
void AddPeriodFlag(Command& command, const std::string& name, absl::Duration& period,
                   const std::string& help);
void AddAddressFlag(Command& command, const std::string& name, Address& address,
                    const std::string& help);

}  // namespace sparsecore

#endif  // SPARSECORE_CLI_FLAGS_COMMON_FLAGS_H_
