#ifndef SPARSECORE_SERVER_CLI_COMMANDS_COMMANDS_H_
#define SPARSECORE_SERVER_CLI_COMMANDS_COMMANDS_H_

#include "server/cli/command.h"

namespace sparsecore {

// Each is in the file named for it.
void AddDemoCommand(Command program);
void AddTrainCommand(Command program);
void AddScoreCommand(Command program);
void AddEvalCommand(Command program);
void AddParseCommand(Command program);
void AddServeCommand(Command program);
void AddAlertsCommand(Command program);
void AddFindingsCommand(Command program);
void AddMuteCommand(Command program);
void AddBudgetCommand(Command program);
void AddNormalCommand(Command program);
void AddLearnCommand(Command program);
void AddFeedbackCommand(Command program);
void AddJobsCommand(Command program);
void AddModelsCommand(Command program);
void AddShadowCommand(Command program);
void AddBackupCommand(Command program);
void AddSimulateCommand(Command program);
void AddSelfTestCommand(Command program);

}  // namespace sparsecore

#endif  // SPARSECORE_SERVER_CLI_COMMANDS_COMMANDS_H_
