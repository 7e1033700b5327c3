#include <memory>

#include "absl/functional/function_ref.h"
#include "tests/e2e/product.h"
#include "tests/support/eventually.h"
#include "tests/support/loopback_socket.h"

namespace sparsecore {
namespace {

class ScaleOutTest : public ProductTest {
 protected:
  using Node = std::unique_ptr<ServerProcess>;

  Node StartReplica(const std::string& name) const {
    Node replica = std::make_unique<ServerProcess>(
        dir_.Path(name), std::vector<std::string>{"--follow", primary_address_});
    EXPECT_TRUE(Eventually([&] { return replica->Metric("sparsecore_replica_current") == 1; }));
    return replica;
  }

  // `change` comes once each of `servers` has begun to get its load, none of which may fail.
  void UnderLoad(const std::vector<ServerProcess*>& servers,
                 absl::FunctionRef<void()> change) const {
    std::vector<std::unique_ptr<Process>> loads;
    for (const ServerProcess* server : servers) {
      const double before = server->Metric("sparsecore_events_total");
      loads.push_back(std::make_unique<Process>(
          std::vector<std::string>{SPARSECORE_LOAD_BINARY, "--server", server->address(), "--input",
                                   events_, "--mode=stream", "--rate=200", "--seconds=3"}));
      ASSERT_TRUE(Eventually([&] { return server->Metric("sparsecore_events_total") > before; }));
    }
    change();
    for (const auto& load : loads) {
      const Json report = Json::parse(load->Wait().out);
      EXPECT_EQ(report["events"], 600) << report;
    }
  }

  static void ExpectLive(const Node& server, int version) {
    EXPECT_TRUE(Eventually([&] { return server->Metric("sparsecore_model_version") == version; }));
  }

  Node primary_ =
      std::make_unique<ServerProcess>(store_, std::vector<std::string>(), OwnLoopbackHost() + ":0");
  const std::string primary_address_ = primary_->address();
  Node first_ = StartReplica("first");
  Node second_ = StartReplica("second");
};

TEST_F(ScaleOutTest, NoCallFailsThroughAPromotionARollbackAndKillsAndAllAgreeAfterwards) {
  const Json scored =
      JsonLines(Output({"score", events_, "--ids", "--server", first_->address()})).at(kEvents - 1);
  UnderLoad({primary_.get(), first_.get(), second_.get()}, [&] {
    const Json job =
        Json::parse(Output({"learn", "--id", scored["id"], "--label", "scan", "--server",
                            second_->address(), "--least-caught=0", "--recall-loss=1",
                            "--attack-loss=1", "--extra-false-alerts=1000000"}));
    EXPECT_EQ(job["state"], "promoted");
    ExpectLive(first_, 2);
    ExpectLive(second_, 2);
    EXPECT_THAT(RunBinary({"models", "rollback", "--server", first_->address()}),
                FailsNaming("is a replica", primary_address_));
    Output({"models", "rollback", "--server", primary_address_});
    ExpectLive(first_, 1);
    ExpectLive(second_, 1);
  });

  UnderLoad({first_.get(), second_.get()}, [&] {
    primary_.reset();
    primary_ =
        std::make_unique<ServerProcess>(store_, std::vector<std::string>(), primary_address_);
  });
  UnderLoad({primary_.get(), second_.get()}, [&] {
    first_.reset();
    Output({"models", "activate", "2", "--server", primary_address_});
    first_ = StartReplica("first");
  });

  const std::string expected = Output({"score", events_, "--server", primary_address_});
  for (const Node* replica : {&first_, &second_}) {
    ExpectLive(*replica, 2);
    EXPECT_TRUE(Output({"score", events_, "--server", (*replica)->address()}) == expected);
  }
}

}  // namespace
}  // namespace sparsecore
