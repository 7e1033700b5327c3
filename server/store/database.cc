#include "server/store/database.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "rocksdb/db.h"
#include "rocksdb/env.h"
#include "rocksdb/listener.h"
#include "rocksdb/options.h"
#include "server/base/private_files.h"
#include "server/store/log_check.h"
#include "server/store/store_directory.h"
#include "spdlog/spdlog.h"

namespace sparsecore {
namespace {

// Every commit adds one to it, so it shows whether any are missing.
constexpr char kCommitsKey[] = "commits";

// RocksDB's own logger aborts the process when the disk is full. Failures reach us as statuses.
class SilentLogger : public rocksdb::Logger {
 public:
  using rocksdb::Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

rocksdb::Options RocksOptions(rocksdb::Env* env) {
  rocksdb::Options options;
  options.env = env != nullptr ? env : PrivateEnv();
  // Compaction must not take a core from scoring.
  options.env->LowerThreadPoolCPUPriority(rocksdb::Env::Priority::LOW);
  options.info_log = std::make_shared<SilentLogger>();
  options.stats_dump_period_sec = 0;
  // After a full disk, writes resume once there is room for one write buffer.
  options.write_buffer_size = size_t{4} << 20;
  options.allow_fallocate = false;
  // Each flush spans every key, so it is merged with all of level 1. With that small, an alert is
  // rewritten about twice, and then moves down in whole files.
  options.max_bytes_for_level_base = size_t{8} << 20;
  options.target_file_size_base = size_t{4} << 20;
  // In a storm, compressing would take a tenth of the processor. Limits count plain bytes anyway.
  options.compression = rocksdb::kNoCompression;
  // Models go to blob files, which compaction neither reads nor copies.
  options.enable_blob_files = true;
  options.min_blob_size = uint64_t{32} << 10;
  return options;
}

// RocksDB has no code of its own for this.
bool IsHeld(const rocksdb::Status& status) {
  const std::string text = status.ToString();
  return absl::StrContains(text, "While lock file") ||
         absl::StrContains(text, "lock hold by current process");
}

absl::Status HeldStore(const std::string& path) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the store in ", path,
      " is locked by another process, such as a running `sparsecore serve` or `train`; stop it "
      "or wait for it, or manage a server's models with --server HOST:PORT"));
}

absl::Status DamagedLog(const std::string& path, const std::string& damage) {
  return absl::DataLossError(absl::StrCat(
      "the store in ", path, " is damaged: ", damage,
      ". Opening it would undo changes that were acknowledged; check its disk, then restore a "
      "backup, or see \"A damaged log\" in the manual's operations page to go on without them"));
}

absl::Status Explain(const rocksdb::Status& status, const std::string& path) {
  if (status.ok()) return absl::OkStatus();
  if (IsHeld(status)) return HeldStore(path);
  if (status.IsNoSpace()) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the disk that holds ", path,
                     " is full; what was stored is intact, so free some space and try again"));
  }
  if (status.IsCorruption() || status.IsPathNotFound() || status.IsInvalidArgument()) {
    return absl::DataLossError(absl::StrCat("the store in ", path, " is damaged (",
                                            status.ToString(),
                                            "); restore a backup, or train into a new one"));
  }
  return absl::FailedPreconditionError(absl::StrCat("can't use the store in ", path, " (",
                                                    status.ToString(),
                                                    "); check its permissions and its disk"));
}

absl::StatusOr<uint64_t> CountCommits(rocksdb::DB& db, const std::string& path) {
  std::string text;
  const rocksdb::Status read = db.Get({}, kCommitsKey, &text);
  if (read.IsNotFound()) return 0;
  SC_RETURN_IF_ERROR(Explain(read, path));
  if (uint64_t commits = 0; absl::SimpleAtoi(text, &commits)) return commits;
  return Explain(rocksdb::Status::Corruption(kCommitsKey), path);
}

absl::StatusOr<std::unique_ptr<rocksdb::DB>> OpenViewOnce(const rocksdb::Options& options,
                                                          const std::string& path) {
  // First, since a writer may be raising it.
  const std::optional<uint64_t> mark = ReadCommitMark(path);
  if (const auto damage = FindLogDamage(path, mark.has_value())) return DamagedLog(path, *damage);
  rocksdb::DB* db = nullptr;
  SC_RETURN_IF_ERROR(Explain(rocksdb::DB::OpenForReadOnly(options, path, &db), path));
  std::unique_ptr<rocksdb::DB> view(db);
  if (!mark) return view;
  SC_ASSIGN_OR_RETURN(const uint64_t commits, CountCommits(*view, path));
  if (commits >= *mark) return view;
  return DamagedLog(path,
                    absl::StrCat("it has only ", commits, " of its ", *mark,
                                 " commits, so a log is missing, cut short or altered (its logs: ",
                                 ListLogs(path), ")"));
}

// Writes nothing. Opening for writing would delete a damaged log, so this always comes first.
absl::StatusOr<std::unique_ptr<rocksdb::DB>> OpenView(rocksdb::Options options,
                                                      const std::string& path) {
  // With no limit here, RocksDB 7.8 opens a compacted store in a mode that can't read blob files.
  options.max_open_files = 1024;
  // Beside a writer, files come and go while they are being listed, which looks like damage.
  constexpr int kAttempts = 8;
  for (int attempt = 1;; ++attempt) {
    const std::string logs = ListLogs(path);
    auto view = OpenViewOnce(options, path);
    if (view.ok() || attempt == kAttempts || ListLogs(path) == logs) return view;
    std::this_thread::sleep_for(std::chrono::milliseconds(10) * attempt);
  }
}

}  // namespace

// RocksDB 7.8's own recovery from a full disk keeps the failed log if there was nothing to flush,
// and then aborts the process on the next write. So it is turned off, and Reopen() does the job.
class Database::FailureWatch : public rocksdb::EventListener {
 public:
  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/,
                         rocksdb::Status* /*error*/) override {
    failed = true;
  }
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* auto_recovery) override {
    *auto_recovery = false;
  }

  std::atomic<bool> failed = false;
};

Database::Database(std::string path, Mode mode, rocksdb::Env* env)
    : path_(std::move(path)), mode_(mode), env_(env), watch_(std::make_shared<FailureWatch>()) {}

rocksdb::Options Database::Options() const {
  rocksdb::Options options = RocksOptions(env_);
  options.listeners.push_back(watch_);
  return options;
}

Database::~Database() {
  // While the lock is still held, so that this can't remove a store that another process has begun.
  if (is_new_) RemoveStoreDirectory(path_, existing_ancestor_);
  if (!is_new_ && db_ != nullptr && is_writable()) MarkCommits();
  db_.reset();
  if (held_directory_ >= 0) close(held_directory_);
}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::string& path, Mode mode,
                                                         rocksdb::Env* env) {
  std::unique_ptr<Database> database(new Database(path, mode, env));
  const absl::Status found = CheckStoreDirectory(path);
  if (absl::IsNotFound(found) && mode == Mode::kCreate) {
    SC_RETURN_IF_ERROR(database->Create());
    return database;
  }
  SC_RETURN_IF_ERROR(found);

  if (mode != Mode::kReadOnly) SC_RETURN_IF_ERROR(database->Hold());
  MakeTreePrivate(path);
  SC_ASSIGN_OR_RETURN(auto view, OpenView(database->Options(), path));
  const MutexLock committing(database->commit_mutex_);
  {
    const WriterLock lock(database->db_mutex_);
    database->db_ = std::move(view);
  }
  if (mode == Mode::kReadOnly) return database;
  // Whatever else keeps it from writing may pass, and each commit reports it until then.
  absl::Status opened = database->OpenForWriting();
  if (absl::IsDataLoss(opened) || opened == HeldStore(path)) return opened;
  return database;
}

absl::Status Database::Hold() {
  held_directory_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A file system that can't lock a directory is left with RocksDB's lock.
  const bool held = flock(held_directory_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return held ? HeldStore(path_) : absl::OkStatus();
}

absl::Status Database::Create() {
  SC_ASSIGN_OR_RETURN(existing_ancestor_, MakeStoreDirectory(path_));
  SC_RETURN_IF_ERROR(Hold());
  rocksdb::Options options = Options();
  options.create_if_missing = true;
  options.error_if_exists = true;
  rocksdb::DB* db = nullptr;
  const rocksdb::Status opened = rocksdb::DB::Open(options, path_, &db);
  const WriterLock lock(db_mutex_);
  db_.reset(db);
  watch_->failed = !opened.ok();
  // These two mean that another process got there first, and that the files are its own.
  is_new_ = !IsHeld(opened) && !opened.IsInvalidArgument();
  SC_RETURN_IF_ERROR(Explain(opened, path_));
  return Explain(
      rocksdb::WriteStringToFile(options.env, FormatFileContents(), FormatFilePath(path_),
                                 /*should_sync=*/true),
      path_);
}

absl::Status Database::OpenForWriting() {
  has_view_ = true;
  watch_->failed = false;
  rocksdb::DB* db = nullptr;
  SC_RETURN_IF_ERROR(Explain(rocksdb::DB::Open(Options(), path_, &db), path_));
  std::unique_ptr<rocksdb::DB> writer(db);
  SC_ASSIGN_OR_RETURN(commits_, CountCommits(*writer, path_));
  WriteCommitMark(path_, commits_, /*sync=*/false);
  const WriterLock lock(db_mutex_);
  db_ = std::move(writer);
  has_view_ = false;
  return absl::OkStatus();
}

absl::Status Database::Reopen() {
  if (access(path_.c_str(), W_OK) != 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "can't write to the store in ", path_, ": ", std::generic_category().message(errno),
        "; what was stored is intact, so make it writable and try again"));
  }
  const rocksdb::Options options = Options();
  uint64_t room = 0;
  SC_RETURN_IF_ERROR(Explain(options.env->GetFreeSpace(path_, &room), path_));
  if (room < options.write_buffer_size) return Explain(rocksdb::Status::NoSpace(), path_);

  // A view takes over first, so that reads go on even if the store won't open for writing.
  SC_ASSIGN_OR_RETURN(auto view, OpenView(options, path_));
  {
    const WriterLock lock(db_mutex_);
    db_ = std::move(view);
  }
  return OpenForWriting();
}

absl::Status Database::Resume() {
  const MutexLock lock(commit_mutex_);
  return has_view_ || watch_->failed ? Reopen() : absl::OkStatus();
}

bool Database::is_writable() const { return !is_read_only() && !has_view_ && !watch_->failed; }

absl::Status Database::CheckFiles() const {
  absl::Status status = OpenView(Options(), path_).status();
  if (!absl::IsDataLoss(status)) return status;
  if (const ReaderLock lock(db_mutex_); !db_->Flush({}).ok()) return status;
  // RocksDB deletes the old log in the background.
  for (int attempt = 0; attempt < 20; ++attempt) {
    if (OpenView(Options(), path_).ok()) {
      spdlog::warn(
          "the store's log was damaged, and has been replaced from memory; check its disk");
      return absl::OkStatus();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return status;
}

void Database::MarkCommits() {
  const MutexLock committing(commit_mutex_);
  const ReaderLock lock(db_mutex_);
  const absl::StatusOr<uint64_t> commits = CountCommits(*db_, path_);
  if (commits.ok()) WriteCommitMark(path_, *commits, /*sync=*/true);
}

bool Database::HasWriter() const {
  const int file = open((path_ + "/LOCK").c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  const bool held = fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(file);
  return held;
}

absl::StatusOr<std::optional<std::string>> Database::Get(const std::string& key) const {
  const ReaderLock lock(db_mutex_);
  std::string value;
  const rocksdb::Status status = db_->Get({}, key, &value);
  if (status.IsNotFound()) return std::nullopt;
  SC_RETURN_IF_ERROR(Explain(status, path_));
  return value;
}

absl::Status Database::Scan(const std::string& prefix,
                            const std::function<absl::Status(absl::string_view)>& visit) const {
  absl::Status visited;
  SC_RETURN_IF_ERROR(Walk(prefix, prefix + '\xff', Order::kRising,
                          [&](absl::string_view /*key*/, absl::string_view value) {
                            visited = visit(value);
                            return visited.ok();
                          }));
  return visited;
}

absl::Status Database::Walk(
    const std::string& begin, const std::string& end, Order order,
    const std::function<bool(absl::string_view, absl::string_view)>& visit) const {
  // Without bounds, the iterator would read the first value past them, which may be a model.
  const rocksdb::Slice lower(begin);
  const rocksdb::Slice upper(end);
  rocksdb::ReadOptions options;
  options.iterate_lower_bound = &lower;
  options.iterate_upper_bound = &upper;
  const ReaderLock lock(db_mutex_);
  const std::unique_ptr<rocksdb::Iterator> entry(db_->NewIterator(options));
  const bool rising = order == Order::kRising;
  for (rising ? entry->SeekToFirst() : entry->SeekToLast(); entry->Valid();
       rising ? entry->Next() : entry->Prev()) {
    if (!visit({entry->key().data(), entry->key().size()},
               {entry->value().data(), entry->value().size()})) {
      break;
    }
  }
  return Explain(entry->status(), path_);
}

absl::Status Database::Commit(rocksdb::WriteBatch& batch) {
  rocksdb::WriteOptions options;
  options.sync = true;
  const MutexLock lock(commit_mutex_);
  if (has_view_ || watch_->failed) SC_RETURN_IF_ERROR(Reopen());
  const ReaderLock reading(db_mutex_);
  batch.Put(kCommitsKey, absl::StrCat(commits_ + 1));
  SC_RETURN_IF_ERROR(Explain(db_->Write(options, &batch), path_));
  // It outlasts a kill without a sync. After a power cut it may be low, which is safe.
  WriteCommitMark(path_, ++commits_, /*sync=*/false);
  is_new_ = false;
  return absl::OkStatus();
}

void Database::Settle() {
  // If this fails the values stay in the log, which is as safe.
  const ReaderLock lock(db_mutex_);
  db_->Flush({}).PermitUncheckedError();
}

absl::Status Database::Lend(const std::function<absl::Status(rocksdb::DB&)>& use) const {
  const ReaderLock lock(db_mutex_);
  return use(*db_);
}

void Database::Compact() {
  const ReaderLock lock(db_mutex_);
  db_->CompactRange({}, nullptr, nullptr).PermitUncheckedError();
}

}  // namespace sparsecore
