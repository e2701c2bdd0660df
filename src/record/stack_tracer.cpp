#include <link.h>

#include <filesystem>
#include <mutex>
#include <optional>

#include "fault/attempt.hpp"
#include "record/backtrace.hpp"
#include "record/symbolizer.hpp"

namespace plainfault {
namespace {

std::vector<LoadedModule> own_modules() {
  std::vector<LoadedModule> modules;
  // The loader holds a lock here, so no exception may pass through it.
  const auto add = [](dl_phdr_info* info, std::size_t, void* list) -> int {
    return !detail::attempt([&] {
      static_cast<std::vector<LoadedModule>*>(list)->push_back({info->dlpi_name, info->dlpi_addr});
    });
  };
  if (dl_iterate_phdr(add, &modules) != 0) throw std::bad_alloc();
  // The program comes first, and has no name.
  std::error_code ignored;
  modules.front().path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return modules;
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
    const std::lock_guard lock(mutex_);
    std::vector<Frame> frames;
    if (!detail::attempt([&] { frames = read(addresses); })) {
      // libdw was stopped part of the way, so the next call starts again.
      symbolizer_.reset();
      modules_.clear();
    }
    return frames;
  }

 private:
  std::vector<Frame> read(ListView<std::uint64_t> addresses) const {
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
