#include "cli/flags/common_flags.h"

#include <chrono>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/flags/command.h"
#include "engine/base/status.h"
#include "engine/events/parser/label.h"
#include "engine/events/parser/roles.h"
#include "proto/learning.pb.h"
#include "trainer/gate/gate.h"

namespace sparsecore {

void AddChannelFlags(Command& command, ChannelOptions& options, const std::string& prefix) {
  command.Switch(prefix + "tls", options.tls, "The server uses TLS; the next four flags imply it");
  command.Path(prefix + "tls-ca", options.tls_paths.authority,
               "The authority of its certificate. Default: the system's");
  command.Text(prefix + "tls-server-name", "NAME", options.server_name,
               "The name in it. Default: the server's host");
  command.Path(prefix + "tls-cert", options.tls_paths.certificate, "A client certificate to show");
  command.Path(prefix + "tls-key", options.tls_paths.key, "Its private key");
  command.Path(prefix + "token-file", options.token_file, "Holds the token to show");
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Address& server,
                                                       const ChannelOptions& options) {
  SC_ASSIGN_OR_RETURN(std::shared_ptr<grpc::Channel> channel, OpenChannel(server, options));

  // WaitForConnected() would sit out the deadline even when the connection is refused at once.
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(5);
  while (true) {
    const grpc_connectivity_state state = channel->GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return channel;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel->WaitForStateChange(state, deadline)) {
      return absl::UnavailableError(absl::StrCat(
          "can't reach a server at ", server.ToString(),
          "; check that `sparsecore serve` is running, and its --listen address",
          options.uses_tls()
              ? "; then --tls-ca, the name in its certificate, and whether it wants --tls-cert"
              : "; if it uses TLS, give --tls-ca"));
    }
  }
}

namespace {

void DeclareStore(Command& command, std::string& store) {
  command.Path("--store", store, "The directory that holds the models", "DIR");
}

void AddNormalLabelFlag(Command& command, std::vector<std::string>& labels) {
  const auto add = [&labels](const std::string& text) {
    if (LabelKey(text).empty()) return absl::InvalidArgumentError("the label is empty");
    labels.push_back(absl::AsciiStrToLower(Trim(text)));
    return absl::OkStatus();
  };
  command.Parsed("--normal-label", "NAME", "", add,
                 "A label that means normal, beside the usual ones; repeat it for each");
  command.AllowRepeats("--normal-label");
}

// Even the default name, once it is given, stops the search for a field with a usual name.
void AddRoleFlag(Command& command, const std::string& name, std::string& field, bool& chosen,
                 const std::string& help) {
  const auto choose = [&field, &chosen](const std::string& text) {
    field = text;
    chosen = true;
    return absl::OkStatus();
  };
  command.Parsed(name, "NAME", "", choose, help + ". Default: found by its usual names");
}

}  // namespace

void AddFormatFlag(Command& command, FileFormat& format) {
  command.Choice(
      "--format", format,
      {{"auto", FileFormat::kAuto}, {"table", FileFormat::kTable}, {"lines", FileFormat::kLines}},
      "A table with a header, or one event a line");
}

void AddEncodingFlag(Command& command, std::string& encoding) {
  command.Text("--encoding", "NAME", encoding,
               "Convert the file to UTF-8 from this, such as GBK, CP1252 or UTF-16");
}

void AddInputFileFlags(Command& command, InputFile& input) {
  command.Text("FILE", "", input.path,
               "CSV, JSON, XML or raw lines, plain or compressed; - for stdin");
  command.Require("FILE");
  AddFormatFlag(command, input.format);
  AddEncodingFlag(command, input.encoding);
}

void AddParserFlags(Command& command, ParserSettings& settings) {
  Inference& inference = settings.inference.emplace();
  AddRoleFlag(command, "--label-field", settings.label_field, inference.label_chosen,
              "Holds `normal` or an attack's name");
  AddNormalLabelFlag(command, settings.normal_labels);
  AddRoleFlag(command, "--time-field", settings.time_field, inference.time_chosen,
              "Holds the event's time");
  AddRoleFlag(command, "--source-field", settings.source_field, inference.source_chosen,
              "Names what the event is about; each has a history");
  const auto add_rule = [&settings](const std::string& text) {
    return CheckSourceRule(settings.source_rules.emplace_back(ParseSourceRule(text)));
  };
  command.Parsed("--source-from", "[FORMAT=]NAME+...", "", add_rule,
                 "Make the source from these fields; the first rule that applies wins");
  command.AllowRepeats("--source-from");
  command.Text("--message-field", "NAME", settings.message_field, "Holds a raw line to parse");
  command.List("--ignore-field", "NAME", settings.ignored_fields, "Leave this field out");
  command.Choice("--date-order", settings.date_order,
                 {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}},
                 "How to read a date such as 01/02/2024");
}

void AddLabelFlags(Command& command, FileSurveyOptions& options) {
  const auto choose = [&options](const std::string& text) {
    options.label_field = text;
    return absl::OkStatus();
  };
  command.Parsed("--label-field", "NAME", "", choose,
                 "The label's column. Default: the model's, or one with a usual name");
  AddNormalLabelFlag(command, options.normal_labels);
}

void AddServerFlags(Command& command, std::optional<Address>& server, ChannelOptions& channel) {
  command.Parsed("--server", "HOST:PORT", "", ParserOf<Address>(server), "A running server");
  AddChannelFlags(command, channel);
}

void AddStoreFlag(Command& command, std::string& store) {
  DeclareStore(command, store);
  command.Require("--store");
}

void AddTargetFlags(Command& command, StoreOrServer& target) {
  DeclareStore(command, target.store);
  AddServerFlags(command, target.server, target.channel);
  command.RequireEither("--store", "--server");
}

void AddBackendFlags(Command& command, std::string& backend, CardSettings& cards) {
  command.Text("--backend", "NAME", backend, "What runs the model: cpu, ascend or auto");
  AddCardFlags(command, cards);
}

void AddCardFlags(Command& command, CardSettings& cards) {
  command.Choice<int64_t>("--card-batch", cards.most_events,
                          {{"16", 16}, {"64", 64}, {"256", 256}, {"1024", 1024}},
                          "The most events that a card takes at once");
  command.Switch("--capture-graphs", cards.capture_graphs,
                 "On a card, launch each batch as one graph. Experimental in CANN");
}

void AddJsonFlag(Command& command, bool& json) {
  command.Switch("--json", json, "Print JSON on a terminal too");
}

void AddGateFlags(Command& command, v1::GateLimits& limits) {
  const auto add = [&](const std::string& name, void (v1::GateLimits::*set)(double), double usual,
                       double most, const std::string& help) {
    const auto parse = [&limits, set, most](const std::string& text) {
      SC_ASSIGN_OR_RETURN(const double number, Command::ParseNumber(text, 0.0, most));
      (limits.*set)(number);
      return absl::OkStatus();
    };
    command.Parsed(name, "N", absl::StrCat(usual), parse, "Gate: " + help);
  };
  const GateLimits usual;
  add("--least-caught", &v1::GateLimits::set_least_caught, usual.least_caught, 1,
      "the share of each attack in the feedback to catch");
  add("--least-quiet", &v1::GateLimits::set_least_quiet, usual.least_quiet, 1,
      "the share of benign feedback that must not alert");
  add("--recall-loss", &v1::GateLimits::set_recall_loss, usual.recall_loss, 1,
      "the share of all old attacks that may be lost");
  add("--attack-loss", &v1::GateLimits::set_attack_loss, usual.attack_loss, 1,
      "the share of any one old attack that may be lost");
  add("--extra-false-alerts", &v1::GateLimits::set_extra_false_alerts_per_million,
      usual.extra_false_alerts_per_million, 1e6, "how many more per million normal events");
}

void AddPeriodFlag(Command& command, const std::string& name, absl::Duration& period,
                   const std::string& help) {
  const auto parse = [&period](const std::string& text) {
    if (absl::ParseDuration(text, &period) && period > absl::ZeroDuration() &&
        period <= absl::Hours(365 * 24)) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        absl::StrCat("'", text, "' is not a period of up to a year, such as 90s, 30m or 168h"));
  };
  command.Parsed(name, "PERIOD", period == absl::ZeroDuration() ? "" : absl::FormatDuration(period),
                 parse, help);
}

void AddAddressFlag(Command& command, const std::string& name, Address& address,
                    const std::string& help) {
  command.Parsed(name, "HOST:PORT", address.ToString(), ParserOf<Address>(address), help);
}

}  // namespace sparsecore
