#include "cli/clients/admin_client.h"

#include <utility>

#include "cli/flags/common_flags.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/alerts/event_journal.h"
#include "server/alerts/finding_log.h"
#include "server/api/admin_service.h"
#include "server/learning/job_runner.h"
#include "server/scoring/wire_request.h"

namespace sparsecore {

struct AdminClient::InProcess {
  InProcess(StoreAndRegistry open_store, std::unique_ptr<JobRunner> open_jobs,
            std::unique_ptr<FindingLog> open_findings)
      : store(std::move(open_store)),
        jobs(std::move(open_jobs)),
        findings(std::move(open_findings)) {}

  const StoreAndRegistry store;
  const std::unique_ptr<JobRunner> jobs;
  const std::unique_ptr<const FindingLog> findings;
  EventJournal journal{*store.database};
  const VerdictIndex verdicts{*store.database};
  AdminService service{{.learning = {*store.database, *store.registry},
                        .jobs = *jobs,
                        .journal = journal,
                        .findings = *findings,
                        .verdicts = &verdicts},
                       CallGuard()};
  const std::unique_ptr<grpc::Server> server = grpc::ServerBuilder()
                                                   .SetMaxReceiveMessageSize(kMaxRequestBytes)
                                                   .RegisterService(&service)
                                                   .BuildAndStart();
};

AdminClient::AdminClient() = default;
AdminClient::~AdminClient() = default;

absl::StatusOr<std::unique_ptr<AdminClient>> AdminClient::Open(const StoreOrServer& target,
                                                               Database::Mode mode, int threads) {
  std::unique_ptr<AdminClient> client(new AdminClient());
  std::shared_ptr<grpc::Channel> channel;
  if (target.server) {
    SC_ASSIGN_OR_RETURN(channel, Connect(*target.server, target.channel));
  } else {
    SC_ASSIGN_OR_RETURN(auto store, StoreAndRegistry::Open({.store = target.store, .mode = mode}));
    SC_ASSIGN_OR_RETURN(auto jobs, JobRunner::Open({*store.database, *store.registry},
                                                   {.round = {.threads = threads}}));
    SC_ASSIGN_OR_RETURN(auto findings, FindingLog::Open(*store.database));
    client->in_process_ =
        std::make_unique<InProcess>(std::move(store), std::move(jobs), std::move(findings));
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    channel = client->in_process_->server->InProcessChannel(arguments);
  }
  client->stub_ = v1::Admin::NewStub(channel);
  return client;
}

}  // namespace sparsecore
