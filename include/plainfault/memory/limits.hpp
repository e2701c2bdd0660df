#pragma once

#include <plainfault/export.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plainfault {

/// What may be allocated. A limit of 0 is one that does not apply, or that nobody knows.
struct MemoryLimits {
  std::uint64_t total_bytes = 0;
  std::uint64_t budget_bytes = 0;  ///< A cap that the user set.
  std::uint64_t max_allocation_bytes = 0;
  std::uint64_t max_allocations = 0;
  std::uint64_t max_1d_width = 0;
  std::uint64_t max_2d_width = 0;  ///< With the height, also the limit for a slice of an array.
  std::uint64_t max_2d_height = 0;
  std::uint64_t max_3d_width = 0;
  std::uint64_t max_3d_height = 0;
  std::uint64_t max_3d_depth = 0;
  std::uint64_t max_slices = 0;
};

/// A real device, or one to pretend to be.
struct DeviceProfile {
  std::string name;
  std::string source;  ///< Where the figures come from.
  MemoryLimits limits;
};

/// The least that the OpenCL and Vulkan specifications promise, and Apple's GPU families.
[[nodiscard]] PLAINFAULT_API std::vector<DeviceProfile> builtin_profiles();

/// The built-in profile with this name, such as "vulkan-1.1" or "apple7", in any letter case.
[[nodiscard]] PLAINFAULT_API std::optional<DeviceProfile> builtin_profile(std::string_view name);

}  // namespace plainfault
