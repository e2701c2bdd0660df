// What all APIs share: a device, and an attempt to allocate on it.
#pragma once

#include <plainfault/memory/snapshot.hpp>

#include "watch/layer/journal.hpp"
#include "watch/layer/stacks/stack.hpp"

namespace plainfault::layers {

class Device;

/// A live allocation.
struct Allocation {
  Device* device = nullptr;
  std::uint64_t number = 0;
  std::uint64_t bytes = 0;
  std::uint32_t generation = 0;
  std::uint64_t address = 0;  ///< By which kernels know it, if they do.
};

/// Memory that runs out as one: an OpenCL or CUDA device, or a heap of a Vulkan device.
class Device {
 public:
  /// `capped` is whether the user's limits apply, and `nameable` whether the API has debug names.
  Device(DeviceProfile profile, bool capped, bool nameable);

  [[nodiscard]] const MemoryLimits& real_limits() const { return found_.profile.limits; }
  [[nodiscard]] std::uint64_t held_bytes();

  /// Whether the user's limits leave no room for `bytes`, but would if memory were freed.
  [[nodiscard]] bool short_of(std::uint64_t bytes);

  /// A kernel was launched, or a frame shown. Growth is measured in these steps.
  static void step() { steps_.fetch_add(1, std::memory_order_relaxed); }

  /// Explains a failure that the driver gave, outside an Admission.
  void failed(journal::Wanted wanted, const DriverCode& driver,
              std::optional<std::uint64_t> device_free = {},
              journal::Sequel sequel = journal::Sequel::none) noexcept;

  /// Writes an event whose `device` is this one.
  template <class Event>
  void write(Event event) noexcept {
    Journal journal;
    event.device = index(journal);
    journal.write(event);
  }

  /// What events call a live allocation.
  [[nodiscard]] static journal::Id id_of(const Allocation& allocation) {
    return {allocation.number, allocation.device->found_.device};
  }

  void first_used(journal::FirstUsed work) noexcept;
  void work_failed(journal::FirstUsed work, const DriverCode& driver) noexcept;
  void work_done() noexcept;

  static void named(const Allocation& allocation, std::string_view label) noexcept;
  static void released(const Allocation& allocation) noexcept;

  /// Call this before the driver can give the memory to another thread.
  static void freed(const Allocation& allocation, StackId stack = 0) noexcept;

 private:
  friend class Admission;

  /// Introduces the device, if this process has not yet.
  std::uint64_t index(Journal& journal);
  void write_failure(Journal& journal, journal::Failed& failure, const DriverCode& driver);

  journal::DeviceFound found_;
  static inline std::atomic<std::uint64_t> steps_{0};
  std::atomic<bool> work_in_flight_{false};

  // The journal's lock guards these.
  std::uint32_t generation_ = 0;
  std::uint64_t steps_seen_ = 0;
  Amount held_;
};

/// The user's limits as a program's queries should see them: the budget is the device's size, and
/// no allocation is larger than that.
[[nodiscard]] MemoryLimits shown_limits() noexcept;

/// `value`, lowered to `limit` unless that is 0.
template <class Number>
void lower(Number& value, std::uint64_t limit) {
  if (limit != 0 && limit < value) value = static_cast<Number>(limit);
}

enum class Obstacle : std::uint8_t { no_room, too_large, past_dimension, too_many };

/// One call that allocates. If `refusal` is set, it is explained already and the driver is not to
/// be called. Otherwise call the driver, and then succeeded() or, for a lack of memory, failed().
class Admission {
 public:
  /// `code_for` gives the error that a device with the user's limits would give.
  Admission(Device& device, journal::Wanted wanted, const char* call,
            DriverCode (*code_for)(Obstacle),
            journal::Sequel sequel = journal::Sequel::none) noexcept;

  /// `bytes` is what the driver really took, or 0 if that is not known.
  [[nodiscard]] Allocation succeeded(std::uint64_t bytes = 0, std::uint64_t address = 0) noexcept;
  void failed(const DriverCode& driver, std::optional<std::uint64_t> device_free = {}) noexcept;

  [[nodiscard]] StackId stack() const { return event_.wanted.stack; }

  std::optional<DriverCode> refusal;

 private:
  Device& device_;
  journal::Sequel sequel_;
  journal::Allocated event_;
  std::unique_lock<std::recursive_mutex> turn_;
};

}  // namespace plainfault::layers
