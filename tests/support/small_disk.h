#ifndef SPARSECORE_TESTS_SUPPORT_SMALL_DISK_H_
#define SPARSECORE_TESTS_SUPPORT_SMALL_DISK_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "rocksdb/file_system.h"

namespace sparsecore {

// A disk on which writes fail, part of the way through, once `room` bytes are used up.
class SmallDisk : public rocksdb::FileSystemWrapper {
 public:
  SmallDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "SmallDisk"; }

  rocksdb::IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(name, options, file, debug);
    if (status.ok()) *file = std::make_unique<File>(std::move(*file), room);
    return status;
  }

  rocksdb::IOStatus GetFreeSpace(const std::string& /*path*/, const rocksdb::IOOptions& /*options*/,
                                 uint64_t* bytes, rocksdb::IODebugContext* /*debug*/) override {
    *bytes = room;
    return rocksdb::IOStatus::OK();
  }

  std::atomic<size_t> room = SIZE_MAX;

 private:
  class File : public rocksdb::FSWritableFileOwnerWrapper {
   public:
    File(std::unique_ptr<rocksdb::FSWritableFile> file, std::atomic<size_t>& room)
        : FSWritableFileOwnerWrapper(std::move(file)), room_(room) {}

    using FSWritableFileOwnerWrapper::Append;
    rocksdb::IOStatus Append(const rocksdb::Slice& data, const rocksdb::IOOptions& options,
                             rocksdb::IODebugContext* debug) override {
      const size_t fits = std::min(data.size(), room_.load());
      room_ -= fits;
      rocksdb::IOStatus status = target()->Append({data.data(), fits}, options, debug);
      return fits == data.size() ? status : rocksdb::IOStatus::NoSpace();
    }

   private:
    std::atomic<size_t>& room_;
  };
};

}  // namespace sparsecore

#endif  // SPARSECORE_TESTS_SUPPORT_SMALL_DISK_H_
