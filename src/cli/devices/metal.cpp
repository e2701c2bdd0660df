#include <plainfault/backend/metal/device.hpp>

#include "cli/devices/lister.hpp"

namespace plainfault::cli {

void plainfault_list_metal(std::vector<DeviceProfile>& found) {
  for (const auto& device : metal::devices()) found.push_back(metal::profile(device.get()));
}

}  // namespace plainfault::cli
