// This program links no library with checks, so nothing else makes it export its list of files.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <plainfault/backend/device_checks/files.hpp>

TEST(DeviceChecks, LibraryThatIsOpenedLaterJoinsTheProgramsList) {
  const auto& files = plainfault::device_checks::detail::Files::of_process();
  ASSERT_EQ(files.all.size(), 0U);
  ASSERT_NE(dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL), nullptr);
  EXPECT_EQ(files.all.size(), 1U);
}
