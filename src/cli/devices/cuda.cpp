#include <plainfault/backend/cuda/device.hpp>

#include "cli/devices/lister.hpp"

namespace plainfault::cli {

void plainfault_list_cuda(std::vector<DeviceProfile>& found) {
  for (int number = 0; number < cuda::device_count(); ++number)
    found.push_back(cuda::profile(number));
}

}  // namespace plainfault::cli
