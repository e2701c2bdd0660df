#include <plainfault/backend/opencl/device.hpp>

#include "cli/devices/lister.hpp"

namespace plainfault::cli {

void plainfault_list_opencl(std::vector<DeviceProfile>& found) {
  for (cl_device_id device : opencl::devices()) found.push_back(opencl::profile(device));
}

}  // namespace plainfault::cli
