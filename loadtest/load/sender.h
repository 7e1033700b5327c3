#ifndef SPARSECORE_LOADTEST_LOAD_SENDER_H_
#define SPARSECORE_LOADTEST_LOAD_SENDER_H_

#include <memory>

#include "grpcpp/channel.h"
#include "grpcpp/completion_queue.h"
#include "grpcpp/support/byte_buffer.h"
#include "loadtest/load/tally.h"

namespace sparsecore {

// What the senders of one run share.
struct SenderContext {
  grpc::CompletionQueue& completions;  // Its tags are continuations.
  Scoreboard& scoreboard;
  int batch = 0;
};

// Sends requests on one connection without waiting for replies, and puts what becomes of each on
// the scoreboard. Call it from one thread while another drains the completion queue.
class Sender {
 public:
  // A call for each request.
  static std::unique_ptr<Sender> Unary(const std::shared_ptr<grpc::Channel>& channel,
                                       const SenderContext& context);
  // One stream for them all.
  static std::unique_ptr<Sender> Stream(const std::shared_ptr<grpc::Channel>& channel,
                                        const SenderContext& context);

  // Only once the completion queue is drained.
  virtual ~Sender() = default;

  // `request` must outlive the sender.
  virtual void Send(const grpc::ByteBuffer& request, LoadClock::time_point due) = 0;

  // Waits for the replies until `deadline`, gives up on the rest, and returns when it will start no
  // further operation.
  virtual void Finish(LoadClock::time_point deadline) = 0;
};

}  // namespace sparsecore

#endif  // SPARSECORE_LOADTEST_LOAD_SENDER_H_
