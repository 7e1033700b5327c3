#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_LIBRARY_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_LIBRARY_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/backend/ascend/cann/api.h"
#include "engine/backend/ascend/kernel/gather.h"

namespace sparsecore::cann {

// CANN, loaded from the library path and initialised. It can be initialised only once in a process,
// so there is one of these, and it is never unloaded. Thread-safe.
class Library : public Api {
 public:
  // Fails, naming what is missing.
  static absl::StatusOr<const Library*> Get();

  // Ends the use of CANN, if it was loaded. CANN asks for this before static destructors run.
  static void Finalise();

  // The result of `call`, with CANN's own words for the calling thread's last failure.
  //   Unavailable         the card has failed, and nothing that was in flight on it can be trusted
  //   ResourceExhausted   it is out of memory
  //   FailedPrecondition  the installation lacks something
  //   Internal            we called it wrongly
  absl::Status Check(Code code, absl::string_view call) const;

  // At least one.
  absl::StatusOr<int> CountCards() const;

  // For people: the chip, and where CANN was loaded from.
  std::string Describe() const;

 private:
  absl::Status Load();
};

// Our own kernel, from a library on the library path. It is never unloaded. Load CANN first.
absl::StatusOr<ascend::GatherKernel*> LoadGatherKernel(const std::string& library);

// Whether a result of Library::Check() calls for OpenDevice::RepairMemory().
bool IsMemoryFault(const absl::Status& status);

}  // namespace sparsecore::cann

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CANN_LIBRARY_H_
