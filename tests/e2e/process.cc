#include "tests/e2e/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <utility>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "tests/support/eventually.h"

namespace sparsecore {
namespace {

// Long enough for a training on a busy machine.
constexpr absl::Duration kPatience = absl::Minutes(10);

// Gives SPARSECORE_TEST_BACKEND, if it is set, to each command that takes a back end.
void AddBackend(std::vector<std::string>& arguments) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tests set variables only before they start threads.
  const char* const backend = std::getenv("SPARSECORE_TEST_BACKEND");
  const auto has = [&](const char* word) { return std::ranges::count(arguments, word) > 0; };
  if (backend == nullptr || !has("--store") || has("--backend")) return;
  if (arguments[0] != "serve" && arguments[0] != "score" && arguments[0] != "eval") return;
  // The double takes seconds over the largest batches.
  arguments.insert(arguments.begin() + 1, {"--backend", backend, "--card-batch", "64"});
}

}  // namespace

Process::Process(std::vector<std::string> arguments, Piped piped, const std::string& other_path)
    : piped_(piped) {
  AddBackend(arguments);
  if (arguments.empty() || !arguments[0].starts_with('/')) {
    arguments.insert(arguments.begin(), SPARSECORE_BINARY);
  }
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t index = 0; index < arguments.size(); ++index) argv[index] = arguments[index].data();

  int in[2];
  int out[2];
  EXPECT_EQ(pipe2(in, O_CLOEXEC), 0);
  EXPECT_EQ(pipe2(out, O_CLOEXEC), 0);
  const std::string other = other_path.empty() ? dir_.Path("other") : other_path;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out[1],
                                   piped == Piped::kOut ? STDOUT_FILENO : STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, piped == Piped::kOut ? STDERR_FILENO : STDOUT_FILENO,
                                   other.c_str(), O_WRONLY | O_CREAT, 0600);
  EXPECT_EQ(posix_spawn(&pid_, argv[0], &actions, nullptr, argv.data(), environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  close(in[0]);
  close(out[1]);
  input_ = in[1];
  output_ = out[0];
}

Process::~Process() {
  if (pid_ == 0) return;
  Signal(SIGKILL);
  Wait();
}

void Process::Write(absl::string_view input) const {
  EXPECT_EQ(write(input_, input.data(), input.size()), std::ssize(input));
}

void Process::Signal(int signal) const {
  ASSERT_GT(pid_, 0);
  kill(pid_, signal);
}

std::string Process::ReadLineBy(absl::Time deadline) {
  while (output_ >= 0 && !absl::StrContains(unread_, '\n')) {
    if (!ReadableWithin(output_, deadline - absl::Now())) {
      ADD_FAILURE() << "gave up waiting for the output of process " << pid_;
      Signal(SIGKILL);
      ClosePipe();
      break;
    }
    char bytes[4096];
    const ssize_t size = read(output_, bytes, sizeof(bytes));
    if (size <= 0) break;
    unread_.append(bytes, size);
  }
  const size_t end = unread_.find('\n');
  std::string line = end == std::string::npos ? unread_ : unread_.substr(0, end + 1);
  unread_.erase(0, line.size());
  return line;
}

std::string Process::ReadLine() { return ReadLineBy(absl::Now() + kPatience); }

void Process::AwaitLine(absl::string_view text) {
  const absl::Time deadline = absl::Now() + kPatience;
  for (std::string line; !(line = ReadLineBy(deadline)).empty();) {
    if (absl::StrContains(line, text)) return;
  }
  ADD_FAILURE() << "no line has: " << text;
}

void Process::ClosePipe() {
  if (output_ >= 0) close(std::exchange(output_, -1));
  unread_.clear();
}

Exit Process::Wait() {
  close(input_);
  Exit exit;
  for (std::string line = ReadLine(); !line.empty(); line = ReadLine()) exit.out += line;
  ClosePipe();

  int status = 0;
  rusage usage{};
  wait4(std::exchange(pid_, 0), &status, 0, &usage);
  exit.code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  exit.peak_kilobytes = usage.ru_maxrss;
  std::ifstream other(dir_.Path("other"));
  exit.err.assign(std::istreambuf_iterator<char>(other), {});
  if (piped_ == Piped::kErr) std::swap(exit.out, exit.err);
  return exit;
}

}  // namespace sparsecore
