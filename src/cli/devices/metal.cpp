#include "cli/devices/lister.hpp"

#include <plainfault/backend/metal/device.hpp>

namespace plainfault::tools {
namespace {

std::vector<DeviceProfile> list_devices() {
  std::vector<DeviceProfile> profiles;
  for (const auto& device : metal::devices()) profiles.push_back(metal::profile(device.get()));
  return profiles;
}

const DeviceLister lister("metal", list_devices);

}  // namespace
}  // namespace plainfault::tools
