#include "cli/clients/score_client.h"

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "cli/flags/common_flags.h"
#include "cli/output/notes.h"
#include "engine/base/status.h"
#include "proto/scoring.grpc.pb.h"
#include "server/base/wire_event.h"
#include "server/models/model_registry.h"
#include "server/models/version_info.h"
#include "server/rpc/calls.h"
#include "server/scoring/batch_scorer.h"

namespace sparsecore {
namespace {

class StoreScoreClient final : public ScoreClient {
 public:
  explicit StoreScoreClient(StoreAndRegistry store)
      : store_(std::move(store)), version_(store_.registry->live().Pin()) {}

  const ParserSettings& settings() const override { return version_->model().parser; }

  absl::Status Score(std::span<const Record* const> records, bool explain,
                     v1::ScoreResponse& response) override {
    response.Clear();
    scorer_.Start(*version_);
    for (const Record* record : records) {
      scorer_.Add(*record, history_, 0, *response.add_results(), explain);
    }
    return scorer_.Finish();
  }

 private:
  const StoreAndRegistry store_;
  const std::shared_ptr<const LoadedVersion> version_;
  History history_;
  BatchScorer scorer_;
};

class ServerScoreClient final : public ScoreClient {
 public:
  ServerScoreClient(Address server, const std::shared_ptr<grpc::Channel>& channel,
                    uint64_t history_scope)
      : server_(std::move(server)), stub_(channel) {
    request_.set_history_scope(history_scope);
  }

  absl::Status FetchSettings() {
    v1::InputSettings input;
    SC_RETURN_IF_ERROR(CallWithRetries(absl::Seconds(10), [&](grpc::ClientContext& context) {
      return stub_.GetInputSettings(&context, {}, &input);
    }));
    settings_ = FromProto(input);
    return absl::OkStatus();
  }

  const ParserSettings& settings() const override { return settings_; }

  absl::Status Score(std::span<const Record* const> records, bool explain,
                     v1::ScoreResponse& response) override {
    request_.clear_events();
    request_.set_explain(explain);
    for (const Record* record : records) ToWireEvent(*record, *request_.add_events());
    // Enough for the large preset on a busy server.
    const absl::Duration timeout = absl::Seconds(30) + absl::Milliseconds(50) * records.size();
    SC_RETURN_IF_ERROR(CallWithRetries(timeout, [&](grpc::ClientContext& context) {
      return stub_.Score(&context, request_, &response);
    }));
    if (response.results_size() == request_.events_size()) return absl::OkStatus();
    return absl::InternalError(absl::StrCat(server_.ToString(), " answered ", records.size(),
                                            " events with ", response.results_size(), " results"));
  }

 private:
  absl::Status CallWithRetries(absl::Duration timeout,
                               absl::FunctionRef<grpc::Status(grpc::ClientContext&)> call) {
    constexpr int kAttempts = 16;  // About ten seconds.
    absl::Duration pause = absl::Milliseconds(20);
    for (int attempt = 1;; ++attempt) {
      grpc::ClientContext context;
      context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
      absl::Status status = FromGrpc(call(context));
      if (status.ok()) return status;
      if (!absl::IsUnavailable(status) || attempt == kAttempts) {
        return WithContext(status, absl::StrCat("gave up on the server at ", server_.ToString()));
      }
      absl::SleepFor(pause);
      pause = std::min(2 * pause, absl::Seconds(1));
    }
  }

  const Address server_;
  v1::Scoring::Stub stub_;
  ParserSettings settings_;
  v1::ScoreRequest request_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ScoreClient>> ScoreClient::ForStore(const std::string& store,
                                                                   const std::string& backend,
                                                                   const CardSettings& cards) {
  SC_ASSIGN_OR_RETURN(
      auto opened,
      StoreAndRegistry::Open(
          {.store = store, .mode = Database::Mode::kReadOnly, .backend = backend, .cards = cards}));
  SC_RETURN_IF_ERROR(opened.registry->LoadLive());
  NoteBackend(backend, opened.registry->backend());
  return std::make_unique<StoreScoreClient>(std::move(opened));
}

absl::StatusOr<std::unique_ptr<ScoreClient>> ScoreClient::ForServer(
    const Address& server, uint64_t history_scope, const ChannelOptions& channel_options) {
  SC_ASSIGN_OR_RETURN(const auto channel, Connect(server, channel_options));
  auto client = std::make_unique<ServerScoreClient>(server, channel, history_scope);
  SC_RETURN_IF_ERROR(client->FetchSettings());
  return client;
}

}  // namespace sparsecore
