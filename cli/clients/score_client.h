#ifndef SPARSECORE_CLI_CLIENTS_SCORE_CLIENT_H_
#define SPARSECORE_CLI_CLIENTS_SCORE_CLIENT_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/flags/common_flags.h"
#include "engine/events/parser_settings.h"
#include "engine/events/record.h"
#include "engine/open_backend.h"
#include "proto/scoring.pb.h"
#include "server/net/address.h"

namespace sparsecore {

// Scores batches one after another, with history carried from each to the next.
class ScoreClient {
 public:
  // In this process, with the store's live model and a history of its own.
  static absl::StatusOr<std::unique_ptr<ScoreClient>> ForStore(const std::string& store,
                                                               const std::string& backend,
                                                               const CardSettings& cards);
  // Waits out a server that is overloaded or restarting, for a while.
  static absl::StatusOr<std::unique_ptr<ScoreClient>> ForServer(
      const Address& server, uint64_t history_scope, const ChannelOptions& channel_options = {});
  virtual ~ScoreClient() = default;

  // The model's.
  virtual const ParserSettings& settings() const = 0;

  // Overwrites `response` with a result for each record.
  virtual absl::Status Score(std::span<const Record* const> records, bool explain,
                             v1::ScoreResponse& response) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_CLI_CLIENTS_SCORE_CLIENT_H_
