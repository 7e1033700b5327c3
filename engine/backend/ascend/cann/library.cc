#include "engine/backend/ascend/cann/library.h"

#include <dlfcn.h>

#include <filesystem>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "engine/base/mutex.h"
#include "engine/base/status.h"

namespace sparsecore::cann {
namespace {

constexpr absl::string_view kSetEnv =
    "source the toolkit's set_env.sh, usually /usr/local/Ascend/ascend-toolkit/set_env.sh";
constexpr absl::string_view kInstallKernels =
    "install the operator package for the 910B (`kernels` or `ops`) of the toolkit's version";
constexpr absl::string_view kCheckKernels =
    "check that the operator package for the 910B is installed and of the toolkit's version; if it "
    "is, please report this with the output of `sparsecore selftest`";
constexpr absl::string_view kLookForCards =
    "check `npu-smi info`, ASCEND_RT_VISIBLE_DEVICES, and access to /dev/davinci*";
constexpr absl::string_view kReportBug =
    "this is a bug in SparseCore; please report it with the output of `sparsecore selftest`";
constexpr absl::string_view kMemoryFaultMark = "sparsecore/memory-fault";

struct Meaning {
  absl::StatusCode kind = absl::StatusCode::kUnavailable;
  absl::string_view words;
  absl::string_view remedy;
};

Meaning MeaningOf(Code code) {
  using enum absl::StatusCode;
  switch (code) {
    case kNoContext:
    case kStreamOfAnotherContext:
      return {kInternal, "the thread has the wrong context", kReportBug};
    case kKernelMissing:
    case kKernelPackageMissing:
      return {kFailedPrecondition, "an operator's kernel is missing", kInstallKernels};
    case kOppPathUnset:
      return {kFailedPrecondition, "ASCEND_OPP_PATH is not set", kSetEnv};
    case kBadDeviceId:
    case kNoDevice:
      return {kUnavailable, "the card is not there", kLookForCards};
    case kOutOfMemory:
      return {kResourceExhausted, "the card is out of memory",
              "free some; `npu-smi info` shows what holds it"};
    case kCoreTimeout:
    case kSyncTimeout:
      return {.words = "the card timed out"};
    case kCoreFault:
    case kVectorFault:
      return {.words = "a core of the card faulted"};
    case kHeartbeatLost:
      return {.words = "the card's heartbeat was lost"};
    case kMemoryFault:
      return {.words = "the card's memory has a fault"};
    case kDriverError:
      return {.words = "the driver failed"};
    default:
      break;
  }
  // These two families come from aclnn's work on the host, and say nothing against the card.
  constexpr Code kFamily = 1000;
  if (code / kFamily == cann::kInvalidArgument / kFamily) {
    return {kInternal, "an operator refused its arguments", kReportBug};
  }
  if (code / kFamily == kKernelMissing / kFamily) {
    return {kFailedPrecondition, "CANN could not prepare an operator", kCheckKernels};
  }
  return {.words = "CANN failed"};
}

// As if they had been linked: CANN's libraries leave symbols for each other to supply.
absl::Status OpenInto(std::vector<void*>& handles, const char* name) {
  void* const handle = dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the text for each thread.
  if (handle == nullptr) return absl::FailedPreconditionError(dlerror());
  handles.push_back(handle);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<void*>> OpenLibraries() {
  std::vector<void*> handles;
  for (const char* name : {"libascendcl.so", "libnnopbase.so"}) {
    if (const absl::Status status = OpenInto(handles, name); !status.ok()) {
      return absl::FailedPreconditionError(
          absl::StrCat("CANN can't be loaded (", status.message(),
                       "); install the Ascend driver and CANN 8.1.RC1 or later, and ", kSetEnv));
    }
  }
  // From 8.5 the operators are in a pair of libraries, which must not be mixed with the single one.
  const bool pair = OpenInto(handles, "libopapi_math.so").ok();
  if (const absl::Status status = OpenInto(handles, pair ? "libopapi_nn.so" : "libopapi.so");
      !status.ok()) {
    return absl::FailedPreconditionError(absl::StrCat("CANN's operators can't be loaded (",
                                                      status.message(), "); ", kInstallKernels));
  }
  return handles;
}

template <typename Function>
absl::Status FindFunction(std::span<void* const> handles, const char* name, Function*& function) {
  for (void* const handle : handles) {
    function = reinterpret_cast<Function*>(dlsym(handle, name));
    if (function != nullptr) return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("this CANN has no ", name, "; install 8.1.RC1 or later"));
}

constinit Mutex library_mutex;
constinit Library the_library ABSL_GUARDED_BY(library_mutex);
constinit bool library_ready ABSL_GUARDED_BY(library_mutex) = false;

}  // namespace

absl::StatusOr<const Library*> Library::Get() {
  const MutexLock lock(library_mutex);
  if (!library_ready) SC_RETURN_IF_ERROR(the_library.Load());
  library_ready = true;
  return &the_library;
}

void Library::Finalise() {
  const MutexLock lock(library_mutex);
  if (library_ready) the_library.aclFinalize();
  library_ready = false;
}

absl::Status Library::Load() {
  SC_ASSIGN_OR_RETURN(const std::vector<void*> handles, OpenLibraries());
#define SC_CANN_FIND(name, ...) SC_RETURN_IF_ERROR(FindFunction(handles, #name, name));
  SC_CANN_FUNCTIONS(SC_CANN_FIND)
#undef SC_CANN_FIND
#define SC_CANN_FIND(name, ...) FindFunction(handles, #name, name).IgnoreError();
  SC_CANN_OPTIONAL_FUNCTIONS(SC_CANN_FIND)
#undef SC_CANN_FIND
  const Code code = aclInit(nullptr);
  if (code == kSuccess || code == kAlreadyInitialised) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("CANN can't start, so the driver or the card may be missing: ",
                   Check(code, "aclInit").message()));
}

absl::Status Library::Check(Code code, absl::string_view call) const {
  constexpr size_t kMostDetail = 600;
  if (code == kSuccess) return absl::OkStatus();
  const Meaning meaning = MeaningOf(code);
  std::string message = absl::StrCat(meaning.words, " (", call, " gave ", code);
  if (const char* const recent = aclGetRecentErrMsg(); recent != nullptr && *recent != '\0') {
    std::string detail = absl::StrReplaceAll(recent, {{"\n", " "}, {"\r", " "}});
    absl::RemoveExtraAsciiWhitespace(&detail);
    absl::StrAppend(&message, ": ", detail.substr(0, kMostDetail));
  }
  absl::StrAppend(&message, meaning.remedy.empty() ? ")" : "); ", meaning.remedy);
  absl::Status status(meaning.kind, message);
  if (code == kMemoryFault) status.SetPayload(kMemoryFaultMark, {});
  return status;
}

absl::StatusOr<ascend::GatherKernel*> LoadGatherKernel(const std::string& library) {
  std::vector<void*> handles;
  SC_RETURN_IF_ERROR(OpenInto(handles, library.c_str()));
  ascend::GatherKernel* kernel = nullptr;
  if (FindFunction(handles, ascend::kGatherKernelName, kernel).ok()) return kernel;
  return absl::FailedPreconditionError(absl::StrCat(library, " is from another release"));
}

bool IsMemoryFault(const absl::Status& status) {
  return status.GetPayload(kMemoryFaultMark).has_value();
}

absl::StatusOr<int> Library::CountCards() const {
  uint32_t count = 0;
  const Code code = aclrtGetDeviceCount(&count);
  if (code == kSuccess && count > 0) return static_cast<int>(count);
  const std::string why = code == kSuccess ? "" : absl::StrCat(" (error ", code, ")");
  return absl::FailedPreconditionError(
      absl::StrCat("CANN finds no Ascend card", why, "; ", kLookForCards));
}

std::string Library::Describe() const {
  const char* const chip = aclrtGetSocName();
  std::string text = chip == nullptr ? "unknown chip" : chip;
  // With its links resolved, the path names the toolkit's release.
  if (Dl_info info{}; dladdr(reinterpret_cast<void*>(aclInit), &info) != 0) {
    std::error_code ignored;
    absl::StrAppend(&text, " in ",
                    std::filesystem::canonical(info.dli_fname, ignored).parent_path().string());
  }
  return text;
}

}  // namespace sparsecore::cann
