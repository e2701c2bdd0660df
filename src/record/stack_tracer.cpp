#include <link.h>
#include <sys/mman.h>

#include <filesystem>
#include <mutex>
#include <optional>

#include "record/backtrace.hpp"
#include "record/symbolizer.hpp"

namespace plainfault {
namespace {

std::vector<LoadedModule> own_modules() {
  std::vector<LoadedModule> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<LoadedModule>*>(list)->push_back(
            {info->dlpi_name, info->dlpi_addr});
        return 0;
      },
      &modules);
  // The program comes first, and has no name.
  std::error_code ignored;
  modules.front().path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return modules;
}

/// libdw aborts or crashes where a malloc fails, and its handler for that covers only a few of
/// them. So it runs only while the kernel would grant more memory. Asking touches no page, and no
/// heap.
bool can_grow() {
  constexpr std::size_t bytes = std::size_t{64} << 20;
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

class OwnTracer : public StackTracer {
 public:
  std::size_t capture(std::uint64_t* addresses) const noexcept override {
    void* frames[max_stack_frames];
    const auto count = static_cast<std::size_t>(std::max(backtrace_(frames, max_stack_frames), 0));
    for (std::size_t index = 0; index < count; ++index) {
      addresses[index] = reinterpret_cast<std::uintptr_t>(frames[index]);
    }
    return count;
  }

  std::vector<Frame> resolve(ListView<std::uint64_t> addresses) const override {
    if (!can_grow()) return {};
    const std::lock_guard lock(mutex_);
    if (!symbolizer_ || !symbolizer_->covers(addresses)) {
      std::vector<LoadedModule> modules = own_modules();
      const auto same = [](auto& a, auto& b) { return a.bias == b.bias && a.path == b.path; };
      if (!std::equal(modules.begin(), modules.end(), modules_.begin(), modules_.end(), same)) {
        symbolizer_.emplace(modules);
        modules_ = std::move(modules);
      }
    }
    return symbolizer_->resolve(addresses);
  }

 private:
  record::Backtrace backtrace_ = record::quickest_backtrace();
  mutable std::mutex mutex_;
  mutable std::vector<LoadedModule> modules_;
  mutable std::optional<record::Symbolizer> symbolizer_;
};

class OfflineTracer : public StackTracer {
 public:
  explicit OfflineTracer(const std::vector<LoadedModule>& modules) : symbolizer_(modules) {}

  std::size_t capture(std::uint64_t*) const noexcept override { return 0; }

  std::vector<Frame> resolve(ListView<std::uint64_t> addresses) const override {
    const std::lock_guard lock(mutex_);
    return symbolizer_.resolve(addresses);
  }

 private:
  mutable std::mutex mutex_;
  mutable record::Symbolizer symbolizer_;
};

}  // namespace

const StackTracer* stack_tracer() {
  // Never destroyed, since a static ledger may use it during exit.
  static const StackTracer* const tracer = new OwnTracer;
  return tracer;
}

std::unique_ptr<StackTracer> offline_tracer(const std::vector<LoadedModule>& modules) {
  return std::make_unique<OfflineTracer>(modules);
}

}  // namespace plainfault
