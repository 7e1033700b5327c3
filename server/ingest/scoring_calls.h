#ifndef SPARSECORE_SERVER_INGEST_SCORING_CALLS_H_
#define SPARSECORE_SERVER_INGEST_SCORING_CALLS_H_

#include <cstddef>
#include <memory>
#include <set>
#include <vector>

#include "proto/scoring.grpc.pb.h"
#include "server/rpc/call_guard.h"
#include "server/scoring/scoring_worker.h"

namespace sparsecore {

// Requests arrive as bytes, so that their limits can be checked before they are parsed.
using AsyncScoringService =
    v1::Scoring::WithRawMethod_Score<v1::Scoring::WithRawMethod_ScoreStream<v1::Scoring::Service>>;

// The life of each Score and ScoreStream call: accept it, submit its requests to the queue, send
// what comes back. Its steps run as continuations on `completions`. Thread-safe.
class ScoringCalls {
 public:
  ScoringCalls(AsyncScoringService& service, grpc::ServerCompletionQueue& completions,
               const ScoringContext& context, CallGuard guard)
      : service_(service), completions_(completions), context_(context), guard_(guard) {}

  // Accepts calls until the gRPC server shuts down.
  void Accept();

  // Ends each stream with UNAVAILABLE as soon as it has no request in hand.
  void EndStreams();

  // Once the gRPC server has shut down: waits until no call can start another operation.
  void AwaitLastCall();

 private:
  class Call;
  class Unary;
  class Stream;

  // What a request needs while it is scored. Reusing one saves allocating each event's result.
  struct Messages {
    WireRequest request;
    v1::ScoreResponse response;
  };
  std::unique_ptr<Messages> BorrowMessages();
  void GiveBack(std::unique_ptr<Messages> messages);

  AsyncScoringService& service_;
  grpc::ServerCompletionQueue& completions_;
  const ScoringContext& context_;
  const CallGuard guard_;

  Mutex mutex_;
  size_t calls_ ABSL_GUARDED_BY(mutex_) = 0;  // Including those that are waiting for a caller.
  CondVar no_calls_;
  std::set<std::shared_ptr<Stream>> streams_ ABSL_GUARDED_BY(mutex_);  // That are open.
  std::vector<std::unique_ptr<Messages>> spare_ ABSL_GUARDED_BY(mutex_);
  bool ending_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_INGEST_SCORING_CALLS_H_
