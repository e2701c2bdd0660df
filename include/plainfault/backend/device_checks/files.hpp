// The source files that have checks with no channel. Each has its own channel on each device, since
// without -rdc=true no device variable is shared between files.
#pragma once

#include <plainfault/kernel/layout.h>
#include <plainfault/backend/device_checks/runtime.hpp>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <vector>

// The loader then gives all shared libraries one list, whatever their own visibility.
#if defined(__GNUC__)
#define PF_DETAIL_ONE_IN_PROCESS __attribute__((visibility("default")))
#else
#define PF_DETAIL_ONE_IN_PROCESS
#endif

PF_DETAIL_BEGIN_GPU_NAMESPACE
namespace detail {

/// A file's device memory, which starts as zeros. Kernels use the second channel only while the
/// host empties the first, so that other threads can go on launching and lose no fault.
struct Storage {
  std::uint32_t channels[2][PF_CHANNEL_WORDS];
  std::uint32_t in_use;
};

/// Gives a file's Storage on the current device. It is compiled in that file, since only the copy
/// of the runtime that registered a variable knows it.
using FindStorage = Status (*)(void** storage);

struct PF_DETAIL_ONE_IN_PROCESS Files {
  std::mutex mutex;
  std::vector<FindStorage> all;

  /// It is never destroyed, since files leave it as the program ends.
  static Files& of_process() {
    static Files* const files = new Files;
    return *files;
  }
};

/// Lists a file from when its library is loaded until it is unloaded.
class Enrolment {
 public:
  explicit Enrolment(FindStorage find) : find_(find) {
    const std::lock_guard<std::mutex> lock(files_.mutex);
    files_.all.push_back(find_);
  }
  Enrolment(const Enrolment&) = delete;
  Enrolment& operator=(const Enrolment&) = delete;
  ~Enrolment() {
    const std::lock_guard<std::mutex> lock(files_.mutex);
    files_.all.erase(std::find(files_.all.begin(), files_.all.end(), find_));
  }

 private:
  Files& files_ = Files::of_process();
  FindStorage find_;
};

}  // namespace detail
PF_DETAIL_END_GPU_NAMESPACE
