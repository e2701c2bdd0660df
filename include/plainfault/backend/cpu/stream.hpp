#pragma once

#include <plainfault/export.h>
#include <plainfault/backend/cpu/task.hpp>
#include <plainfault/fault/error.hpp>
#include <plainfault/fault/launch_info.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace plainfault::cpu {

/// Runs launches one after another, each spread over the stream's own threads. Any thread may call
/// it, apart from a kernel that it is running.
class PLAINFAULT_API Stream {
 public:
  /// With 0 threads, it takes one a core, and at most 4.
  explicit Stream(unsigned threads = 0);
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;

  /// Waits for the launches, and prints to stderr any fault that nobody collected.
  ~Stream();

  /// Queues `kernel(i, faults)` for each i below `count`, and returns. It waits only while 1,024
  /// launches are queued. A kernel of up to 192 bytes that moves without throwing needs no heap.
  /// An exception that the kernel throws becomes a fault.
  template <class Kernel>
  void launch(const LaunchInfo& info, std::size_t count, Kernel kernel) {
    static_assert(
        std::is_invocable_v<const Kernel&, std::size_t, Channel>,
        "plainfault: a kernel takes (std::size_t, plainfault::Channel), and is not mutable");
    if constexpr (detail::fits_in_task<Kernel>()) {
      submit(info, count, detail::task_type<Kernel>, std::addressof(kernel));
    } else {
      launch(info, count,
             [held = std::make_unique<const Kernel>(std::move(kernel))](
                 std::size_t i, Channel faults) { (*held)(i, faults); });
    }
  }

  /// Waits for the launches so far. If any failed it throws AcceleratorError, and the stream is
  /// ready for more.
  void synchronize();

  /// The same, but it gives the report rather than throwing it.
  [[nodiscard]] FaultReport try_synchronize();

 private:
  void submit(const LaunchInfo& info, std::size_t count, const detail::TaskType& type,
              void* closure);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace plainfault::cpu
