#include "doubles/cuda/driver/state.hpp"

using namespace cuda_double;

void cuda_double_set_body(void* function, Body body, const void* closure) {
  const std::lock_guard lock(driver.mutex);
  Entry& entry = *driver.functions.at(function)->entry;
  entry.body = body;
  entry.closure = closure;
}

void cuda_double_set_sticky(int device, int error) {
  const std::lock_guard lock(driver.mutex);
  driver.devices[device].primary.sticky = static_cast<CUresult>(error);
}

void cuda_double_set_driver(int error, int version) {
  const std::lock_guard lock(driver.mutex);
  driver.settings.unavailable = error;
  driver.settings.version = version;
}

std::size_t cuda_double_allocations() {
  const std::lock_guard lock(driver.mutex);
  return driver.blocks.size();
}
