#include "server/ingest/scoring_calls.h"

#include <functional>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "engine/base/status.h"
#include "server/rpc/calls.h"
#include "server/rpc/grpc_port.h"
#include "server/scoring/wire_request.h"

namespace sparsecore {

// What both kinds of call have: one request at a time, and its way through the queue.
class ScoringCalls::Call {
 public:
  explicit Call(ScoringCalls& owner) : owner_(owner) {
    const MutexLock lock(owner_.mutex_);
    ++owner_.calls_;
  }

  ~Call() {
    const MutexLock lock(owner_.mutex_);
    if (--owner_.calls_ == 0) owner_.no_calls_.NotifyAll();
  }

 protected:
  // Takes the request in wire_. Calls `reply` once, whether it is scored or refused; if it is
  // scored, the response is then in wire_.
  void Submit(ScoreJob::Sender sender, std::function<void(const absl::Status&)> reply) {
    const auto done = [this, reply = std::move(reply)](absl::Status status) {
      if (status.ok()) status = Encode(messages_->response);
      if (!status.ok()) owner_.context_.metrics.CountFailedRequest(status);
      // A caller that is slow to read holds on to its reply alone.
      if (messages_ != nullptr) owner_.GiveBack(std::move(messages_));
      bytes_.reset();
      reply(status);
    };
    if (const absl::Status accepted = Enqueue(sender, done); !accepted.ok()) done(accepted);
  }

  // Asked for each request, since a stream may outlive its token.
  absl::Status MayScore(bool stream) const {
    return owner_.guard_.Admit(context_, stream ? "ScoreStream" : "Score", Rights::kScore).status();
  }

  ScoringCalls& owner_;
  grpc::ServerContext context_;
  grpc::ByteBuffer wire_;

 private:
  absl::Status Enqueue(ScoreJob::Sender sender, std::function<void(const absl::Status&)> done) {
    ScoringQueue& queue = owner_.context_.queue;
    const absl::Time now = owner_.context_.clock();
    SC_RETURN_IF_ERROR(MayScore(/*stream=*/sender == ScoreJob::kStream));
    if (sender == ScoreJob::kCall) SC_RETURN_IF_ERROR(queue.CheckRoomForCall(wire_.Length(), now));
    SC_ASSIGN_OR_RETURN(const absl::string_view bytes,
                        bytes_.emplace().Take(wire_, kMaxRequestBytes));
    messages_ = owner_.BorrowMessages();
    SC_RETURN_IF_ERROR(messages_->request.Read(bytes));
    return queue.Submit({.request = &messages_->request,
                         .response = &messages_->response,
                         .deadline = absl::FromChrono(context_.deadline()),
                         .sender = sender,
                         .done = std::move(done)},
                        now);
  }

  absl::Status Encode(const v1::ScoreResponse& response) {
    bool owned = false;
    return FromGrpc(
        grpc::SerializationTraits<v1::ScoreResponse>::Serialize(response, &wire_, &owned));
  }

  // Set while a request is in the queue.
  std::optional<RequestBytes> bytes_;
  std::unique_ptr<Messages> messages_;
};

class ScoringCalls::Unary : public Call {
 public:
  using Call::Call;

  static void Await(ScoringCalls& owner) {
    const auto call = std::make_shared<Unary>(owner);
    void* const arrived = Then([call](bool ok) {
      if (!ok) return;
      Await(call->owner_);
      call->Submit(ScoreJob::kCall, [call](const absl::Status& status) {
        call->responder_.Finish(call->wire_, ToGrpc(status), Then([call](bool) {}));
      });
    });
    owner.service_.RequestScore(&call->context_, &call->wire_, &call->responder_,
                                &owner.completions_, &owner.completions_, arrived);
  }

 private:
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
};

// Reads a request only once the last response is written. That keeps the stream in order, and
// leaves HTTP/2's flow control to slow a sender that is too fast.
class ScoringCalls::Stream : public Call, public std::enable_shared_from_this<Stream> {
 public:
  using Call::Call;

  static void Await(ScoringCalls& owner) {
    const auto call = std::make_shared<Stream>(owner);
    void* const arrived = Then([call](bool ok) {
      if (!ok) return;
      Await(call->owner_);
      call->Open();
    });
    owner.service_.RequestScoreStream(&call->context_, &call->stream_, &owner.completions_,
                                      &owner.completions_, arrived);
  }

  void EndWhenIdle() {
    const MutexLock lock(mutex_);
    must_end_ = true;
    if (std::exchange(reading_, false)) Finish(ShuttingDownError());
  }

 private:
  void Open() {
    const absl::Status admitted = Admit();
    if (admitted.ok()) return Read();
    owner_.context_.metrics.CountFailedRequest(admitted);
    Finish(admitted);
  }

  absl::Status Admit() {
    SC_RETURN_IF_ERROR(MayScore(/*stream=*/true));
    const MutexLock lock(owner_.mutex_);
    if (owner_.ending_) return ShuttingDownError();
    if (owner_.streams_.size() >= kMaxStreams) {
      return absl::UnavailableError(absl::StrCat("the server already has its limit of ",
                                                 kMaxStreams,
                                                 " open streams; share one, or call Score"));
    }
    owner_.streams_.insert(shared_from_this());
    return absl::OkStatus();
  }

  void Read() {
    const MutexLock lock(mutex_);
    if (must_end_) return Finish(ShuttingDownError());
    reading_ = true;
    wire_.Clear();
    stream_.Read(&wire_, Then([self = shared_from_this()](bool ok) { self->Score(ok); }));
  }

  void Score(bool has_request) {
    if (const MutexLock lock(mutex_); !std::exchange(reading_, false)) return;
    if (!has_request) return Finish(absl::OkStatus());
    Submit(ScoreJob::kStream,
           [self = shared_from_this()](const absl::Status& status) { self->Write(status); });
  }

  void Write(const absl::Status& scored) {
    if (!scored.ok()) return Finish(scored);
    stream_.Write(wire_, Then([self = shared_from_this()](bool ok) {
                    ok ? self->Read() : self->Finish(absl::CancelledError("the caller has gone"));
                  }));
  }

  void Finish(const absl::Status& status) {
    stream_.Finish(ToGrpc(status), Then([self = shared_from_this()](bool) {
                     const MutexLock lock(self->owner_.mutex_);
                     self->owner_.streams_.erase(self);
                   }));
  }

  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream_{&context_};

  Mutex mutex_;  // Whoever clears reading_ takes the next step.
  bool reading_ ABSL_GUARDED_BY(mutex_) = false;
  bool must_end_ ABSL_GUARDED_BY(mutex_) = false;
};

std::unique_ptr<ScoringCalls::Messages> ScoringCalls::BorrowMessages() {
  const MutexLock lock(mutex_);
  if (spare_.empty()) return std::make_unique<Messages>();
  std::unique_ptr<Messages> messages = std::move(spare_.back());
  spare_.pop_back();
  return messages;
}

void ScoringCalls::GiveBack(std::unique_ptr<Messages> messages) {
  constexpr size_t kMostSpare = 16;
  constexpr int kMostEvents = 512;
  if (messages->request.size() > kMostEvents) return;
  const MutexLock lock(mutex_);
  if (spare_.size() < kMostSpare) spare_.push_back(std::move(messages));
}

void ScoringCalls::Accept() {
  // With several waiting, calls that arrive together can join one batch.
  constexpr int kWaitingCalls = 64;
  for (int index = 0; index < kWaitingCalls; ++index) Unary::Await(*this);
  Stream::Await(*this);
}

void ScoringCalls::EndStreams() {
  MutexLock lock(mutex_);
  ending_ = true;
  const std::set<std::shared_ptr<Stream>> streams = streams_;
  lock.Unlock();
  for (const std::shared_ptr<Stream>& stream : streams) stream->EndWhenIdle();
}

void ScoringCalls::AwaitLastCall() {
  MutexLock lock(mutex_);
  while (calls_ > 0) no_calls_.Wait(lock);
}

}  // namespace sparsecore
