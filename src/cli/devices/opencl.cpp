#include <plainfault/backend/opencl/device.hpp>

#include "cli/devices/lister.hpp"

namespace plainfault::tools {
namespace {

const DeviceLister lister("opencl", [] {
  std::vector<DeviceProfile> profiles;
  for (cl_device_id device : opencl::devices()) profiles.push_back(opencl::profile(device));
  return profiles;
});

}  // namespace
}  // namespace plainfault::tools
