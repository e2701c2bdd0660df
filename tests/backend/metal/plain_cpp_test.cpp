// C++ with no Objective-C, as with metal-cpp, links to the same functions.
#include <gtest/gtest.h>
#include <plainfault/metal.hpp>

#include "cli/devices/lister.hpp"

namespace plainfault::metal {
namespace {

TEST(MetalInCpp, StreamTakesAMetalCppPointer) {
  if (devices().empty()) GTEST_SKIP() << "there is no Metal device";
  const auto owner = default_queue();
  MTL::CommandQueue* queue = owner.get();
  Stream stream(queue);
  EXPECT_EQ(stream.queue().cpp(), queue);
  EXPECT_TRUE(stream.try_synchronize().ok());
}

TEST(MetalInCpp, EachDeviceIsListedWithItsLimits) {
  std::vector<DeviceProfile> profiles;
  cli::plainfault_list_metal(profiles);
  ASSERT_EQ(profiles.size(), devices().size());
  for (const DeviceProfile& device : profiles) {
    EXPECT_FALSE(device.name.empty());
    EXPECT_GE(device.limits.total_bytes, device.limits.max_allocation_bytes);
    EXPECT_EQ(device.limits.max_slices, 2048U);
  }
}

}  // namespace
}  // namespace plainfault::metal
