#include "cli/devices/lister.hpp"

#include <plainfault/backend/cuda/device.hpp>

namespace plainfault::tools {
namespace {

const DeviceLister lister("cuda", [] {
  std::vector<DeviceProfile> devices(static_cast<std::size_t>(cuda::device_count()));
  int number = 0;
  for (DeviceProfile& device : devices) device = cuda::profile(number++);
  return devices;
});

}  // namespace
}  // namespace plainfault::tools
