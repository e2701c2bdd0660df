// One block's count of the memory on each device. It calls no Python, and has no lock of its own.
#pragma once

#include <deque>
#include <thread>
#include <utility>

#include "device.hpp"

namespace plainfault::python {

class Watch {
 public:
  /// A device as it was when an allocation failed, before the error unwound and freed things.
  struct Moment {
    std::string device;
    std::uint64_t wanted = 0;
    bool refused = false;         ///< By this block's limit.
    std::uint64_t allocated = 0;  ///< These two are a caching allocator's own figures.
    std::uint64_t reserved = 0;
    std::vector<Held> held = {};
    bool in_python = false;  ///< Frames that are hidden do not count.
    std::thread::id thread = std::this_thread::get_id();
  };

  /// `limit` is for accelerators, and for `pretending`, which is "cpu", "meta" or empty.
  Watch(Landmarks given, std::uint64_t limit, std::string pretending)
      : landmarks(std::move(given)), limit_(limit), pretending_(std::move(pretending)) {}

  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  Device& device(std::string_view name);
  [[nodiscard]] bool limits(std::string_view name) const noexcept;

  /// 2 on the block's own thread, 1 inside its model, and otherwise 0.
  [[nodiscard]] int claim() const noexcept;

  /// The site of what the calling thread is allocating. It may end a step.
  std::uint32_t site_here(std::string_view name);
  void freed(std::string_view name, std::uint64_t address) noexcept;
  void failed(Moment moment);

  /// The latest failure of the calling thread, or else of a thread such as autograd's. Once each.
  std::optional<Moment> take_failure();

  /// A step ends when an optimizer steps or, where none does, when the model is called. Once the
  /// user has ended one, nothing else does.
  void optimizer_stepped();
  void model_called();
  void step_ended_by_user();

  Landmarks landmarks;
  Sites sites;
  std::deque<Device> devices;
  std::uint32_t step = 0;
  std::uint32_t first_step = 0;  ///< 1 if step 0 only led up to the model's first call.
  bool step_began_with_call = false;
  bool whole_program = false;  ///< It counts every thread, and takes none from another block.

 private:
  bool notice_call();
  void end_step(bool by_call);

  const std::thread::id thread_ = std::this_thread::get_id();
  std::uint64_t limit_;
  std::string pretending_;
  std::deque<Moment> failures_;
  std::vector<bool> begins_calls_;  ///< By site.
  std::uint64_t unchecked_ = 0;
  std::uint64_t last_call_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t calls_per_step_ = 0;
  bool manual_ = false;
};

}  // namespace plainfault::python
