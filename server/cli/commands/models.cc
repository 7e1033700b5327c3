#include <limits>

#include "server/cli/clients/admin_client.h"
#include "server/cli/commands/commands.h"
#include "server/cli/common_flags.h"
#include "server/cli/output/report.h"

namespace sparsecore {
namespace {

using AdminStub = v1::Admin::Stub;

struct ModelsFlags {
  StoreOrServer target;
  uint32_t version = 0;
  bool json = false;
};

template <typename Method, typename Request>
absl::Status CallAndReport(const ModelsFlags& flags, Database::Mode mode, Method method,
                           const Request& request) {
  SC_ASSIGN_OR_RETURN(const auto client, AdminClient::Open(flags.target, mode));
  SC_ASSIGN_OR_RETURN(const auto response, client->Call(method, request));
  return Report(response, flags.json);
}

absl::Status RunList(const ModelsFlags& flags) {
  return CallAndReport(flags, Database::Mode::kReadOnly, &AdminStub::ListModels,
                       v1::ListModelsRequest());
}

absl::Status RunShow(const ModelsFlags& flags) {
  v1::GetModelRequest request;
  request.set_version(flags.version);
  return CallAndReport(flags, Database::Mode::kReadOnly, &AdminStub::GetModel, request);
}

absl::Status RunHistory(const ModelsFlags& flags) {
  return CallAndReport(flags, Database::Mode::kReadOnly, &AdminStub::ListActivations,
                       v1::ListActivationsRequest());
}

absl::Status RunActivate(const ModelsFlags& flags) {
  v1::ActivateModelRequest request;
  request.set_version(flags.version);
  return CallAndReport(flags, Database::Mode::kReadWrite, &AdminStub::ActivateModel, request);
}

absl::Status RunRollback(const ModelsFlags& flags) {
  return CallAndReport(flags, Database::Mode::kReadWrite, &AdminStub::RollBackModel,
                       v1::RollBackModelRequest());
}

ModelsFlags& AddModelsFlags(Command command, absl::Status (*run)(const ModelsFlags&)) {
  ModelsFlags& flags = command.Runs(run);
  AddTargetFlags(command, flags.target);
  AddJsonFlag(command, flags.json);
  return flags;
}

void AddVersionArgument(Command& command, ModelsFlags& flags, const std::string& help) {
  command.Number("VERSION", flags.version, uint32_t{1}, std::numeric_limits<uint32_t>::max(), help);
}

}  // namespace

void AddModelsCommand(Command program) {
  Command models = program.Add("models", "List, inspect and switch model versions",
                               "sparsecore models list --store models");
  AddModelsFlags(models.Add("list", "List the versions", "sparsecore models list --store models"),
                 RunList);

  Command show = models.Add("show", "Show a version's training, sparsity and validation figures",
                            "sparsecore models show 2 --store models --json");
  AddVersionArgument(show, AddModelsFlags(show, RunShow), "Default: the live one");

  Command activate = models.Add("activate", "Verify a version and make it live",
                                "sparsecore models activate 2 --server 127.0.0.1:50051");
  AddVersionArgument(activate, AddModelsFlags(activate, RunActivate), "As `models list` shows it");
  activate.Require("VERSION");

  AddModelsFlags(models.Add("rollback", "Go back to the version that the live one replaced",
                            "sparsecore models rollback --server 127.0.0.1:50051"),
                 RunRollback);
  AddModelsFlags(
      models.Add("history", "Show what was live when", "sparsecore models history --store models"),
      RunHistory);
}

}  // namespace sparsecore
