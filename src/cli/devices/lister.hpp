// How `plainfault devices` asks each API. With no device, a function gives nothing, or throws an
// exception that says why.
#pragma once

#include <plainfault/memory/limits.hpp>

#include <map>
#include <string>
#include <vector>

namespace plainfault::cli {

using ListDevices = void (*)(std::vector<DeviceProfile>& found);

// These have C's linkage, so that they can be looked up in a module.
extern "C" {
void plainfault_list_cuda(std::vector<DeviceProfile>& found);
void plainfault_list_metal(std::vector<DeviceProfile>& found);
void plainfault_list_opencl(std::vector<DeviceProfile>& found);
void plainfault_list_vulkan(std::vector<DeviceProfile>& found);
}

/// By the API's name in lower case.
[[nodiscard]] const std::map<std::string, ListDevices>& device_listers();

}  // namespace plainfault::cli
