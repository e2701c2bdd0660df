// The program's live buffers, images, pipes and SVM.
#pragma once

#include "watch/layer/opencl/intercepts.hpp"

namespace plainfault::layers::opencl {

/// Follows `memory` until the driver destroys it.
void add_object(cl_mem memory, const Allocation& allocation, StackId stack) noexcept;

/// Follows an object that has no memory of its own: `owner` is a cl_mem, or an address in SVM.
void add_view(cl_mem view, const void* owner) noexcept;

void add_svm(const void* address, const Allocation& allocation, StackId stack) noexcept;
struct SvmPlace {
  std::uint64_t offset;
  std::uint64_t bytes;  ///< Of the whole allocation.
};

/// Where an address lies in an SVM allocation, if it is in one.
[[nodiscard]] std::optional<SvmPlace> find_svm(const void* address) noexcept;

/// Where the program made a buffer, sub-buffer or image, or the SVM that holds an address. 0
/// if that is not known.
[[nodiscard]] StackId allocation_stack(const void* handle) noexcept;

/// A driver may keep a released buffer for a moment after the work on it has finished. This waits
/// that moment out, if a limit of the user's would otherwise refuse `bytes`.
void await_room(Device& device, std::uint64_t bytes) noexcept;

/// Whether any allocation has never been used.
[[nodiscard]] bool any_unused() noexcept;

/// Allocations on one device that work is about to use for the first time.
struct FirstUse {
  Device* device = nullptr;
  std::vector<std::uint64_t> numbers;
};

/// Ignores handles that are not live objects.
[[nodiscard]] FirstUse mark_used(ListView<const void*> handles);
void mark_unused(ListView<const void*> handles, const FirstUse& use) noexcept;

}  // namespace plainfault::layers::opencl
