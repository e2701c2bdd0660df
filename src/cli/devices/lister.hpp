#pragma once

#include <plainfault/memory/limits.hpp>

#include <map>
#include <string>
#include <vector>

namespace plainfault::tools {

/// Gives an API's devices. With none it gives nothing, or throws an exception that says why.
using ListDevices = std::vector<DeviceProfile> (*)();

inline std::map<std::string, ListDevices>& device_listers() {
  static std::map<std::string, ListDevices> by_api;
  return by_api;
}

/// Defining one at namespace scope, in a source file of the program, enrols an API in
/// `plainfault devices`. `api` is in lower case, such as "opencl".
struct DeviceLister {
  DeviceLister(const char* api, ListDevices list) { device_listers()[api] = list; }
};

}  // namespace plainfault::tools
