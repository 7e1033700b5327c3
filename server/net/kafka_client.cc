#include "server/net/kafka_client.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "engine/base/status.h"
#include "librdkafka/rdkafka.h"
#include "server/base/files.h"
#include "server/base/text.h"
#include "server/net/address.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

using KafkaError = std::array<char, 512>;

bool IsKafkaNameByte(char c) { return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-'; }

// librdkafka's own message would quote the value, which may be a password.
absl::Status SetKafkaProperty(rd_kafka_conf_t& settings, const std::string& name,
                              const std::string& value) {
  KafkaError error{};
  const rd_kafka_conf_res_t result =
      rd_kafka_conf_set(&settings, name.c_str(), value.c_str(), error.data(), error.size());
  if (result == RD_KAFKA_CONF_OK) return absl::OkStatus();
  // It knows a few of Java's names, only to refuse any value for them.
  if (result == RD_KAFKA_CONF_UNKNOWN || absl::StartsWith(error.data(), "Java ")) {
    return absl::InvalidArgumentError(absl::StrCat(
        "librdkafka has no property ", name,
        "; use its names, such as sasl.username and ssl.ca.location, which differ from Java's"));
  }
  return absl::InvalidArgumentError(absl::StrCat("librdkafka refuses the value of ", name));
}

absl::Status ApplyKafkaFile(const std::string& path, const KafkaProperties& fixed,
                            rd_kafka_conf_t& settings) {
  SC_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path));
  SC_ASSIGN_OR_RETURN(const KafkaProperties given, ParseKafkaProperties(text));
  for (const auto& [name, value] : given) {
    if (const auto own = fixed.find(name);
        own != fixed.end() && !absl::EqualsIgnoreCase(own->second, value)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the server sets ", name, " to ", own->second, " itself; remove that line"));
    }
    SC_RETURN_IF_ERROR(SetKafkaProperty(settings, name, value));
  }
  return absl::OkStatus();
}

void WarnIfKafkaIsInTheClear(const KafkaCluster& cluster, const rd_kafka_conf_t& settings) {
  std::array<char, 32> protocol{};
  size_t size = protocol.size();
  rd_kafka_conf_get(&settings, "security.protocol", protocol.data(), &size);
  if (absl::StrContains(protocol.data(), "ssl")) return;
  for (const absl::string_view broker :
       absl::StrSplit(cluster.brokers, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    const absl::StatusOr<Address> address = Address::Parse(std::string(broker));
    if (address.ok() && address->is_loopback()) continue;
    return spdlog::warn("the connection to Kafka is not encrypted; see --kafka-properties");
  }
}

void LogForKafka(const rd_kafka_t* /*client*/, int level, const char* facility, const char* text) {
  constexpr int kSyslogWarning = 4;
  // One file serves the consumer and the producer, and each would warn of the other's properties.
  if (absl::string_view(facility) == "CONFWARN") return;
  if (level <= kSyslogWarning) return WarnOfKafka(text);
  spdlog::info("Kafka: {}", Printable(text));
}

}  // namespace

absl::StatusOr<KafkaProperties> ParseKafkaProperties(absl::string_view text) {
  KafkaProperties properties;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(text, absl::StrContains(text, '\n') ? '\n' : '\r')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line[0] == '#' || line[0] == '!') continue;
    const size_t separator = line.find_first_of("=:");
    const std::string name =
        absl::AsciiStrToLower(absl::StripAsciiWhitespace(line.substr(0, separator)));
    if (separator == absl::string_view::npos || name.empty() ||
        !std::ranges::all_of(name, IsKafkaNameByte)) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number, " is not name=value in UTF-8"));
    }
    if (!properties.emplace(name, absl::StripAsciiWhitespace(line.substr(separator + 1))).second) {
      return absl::InvalidArgumentError(absl::StrCat("line ", number, " sets ", name, " again"));
    }
  }
  return properties;
}

absl::Status CheckKafkaTopic(absl::string_view topic, absl::string_view flag) {
  constexpr size_t kLongest = 249;
  if (topic.size() <= kLongest && std::ranges::all_of(topic, IsKafkaNameByte)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      flag,
      " takes one topic, whose name has up to 249 letters, digits, dots, hyphens and underscores"));
}

void KafkaDeleter::operator()(rd_kafka_conf_t* settings) const { rd_kafka_conf_destroy(settings); }

void KafkaDeleter::operator()(rd_kafka_t* client) const {
  rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

absl::StatusOr<KafkaSettings> MakeKafkaSettings(const KafkaCluster& cluster,
                                                const KafkaProperties& defaults,
                                                KafkaProperties fixed) {
  KafkaSettings settings(rd_kafka_conf_new());
  rd_kafka_conf_set_log_cb(settings.get(), LogForKafka);
  SC_RETURN_IF_ERROR(SetKafkaProperty(*settings, "client.id", "sparsecore"));
  for (const auto& [name, value] : defaults) {
    SC_RETURN_IF_ERROR(SetKafkaProperty(*settings, name, value));
  }
  fixed["bootstrap.servers"] = cluster.brokers;
  if (const std::string& path = cluster.properties_file; !path.empty()) {
    const absl::Status applied = ApplyKafkaFile(path, fixed, *settings);
    if (!applied.ok()) return WithContext(applied, "--kafka-properties");
  }
  for (const auto& [name, value] : fixed) {
    SC_RETURN_IF_ERROR(SetKafkaProperty(*settings, name, value));
  }
  WarnIfKafkaIsInTheClear(cluster, *settings);
  return settings;
}

absl::StatusOr<KafkaClient> OpenKafkaClient(KafkaRole role, KafkaSettings settings) {
  KafkaError error{};
  KafkaClient client(
      rd_kafka_new(role == KafkaRole::kConsumer ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER,
                   settings.get(), error.data(), error.size()));
  if (client == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("can't use Kafka with these properties: ", error.data()));
  }
  std::ignore = settings.release();  // The client has them now.
  return client;
}

void WarnOfKafka(absl::string_view problem) {
  static std::atomic<std::chrono::steady_clock::time_point> quiet_until;
  const auto now = std::chrono::steady_clock::now();
  if (now < quiet_until.load()) return;
  quiet_until = now + std::chrono::seconds(10);
  spdlog::warn("Kafka: {}", Printable(problem));
}

}  // namespace sparsecore
