#pragma once

#include <plainfault/fault/error.hpp>

#include "memory/diagnosis/phrases.hpp"

namespace plainfault::memory {

/// What an allocator throws for a texture whose dtype and channels make no format of its device.
inline DriverError no_format(const Request& request, std::int64_t code) {
  std::string message = "cannot allocate ";
  write_subject(message, request);
  write_place(message, request.where);
  format_to(message, ": the device has no texture format with {} of {}",
            {count_text(request.extents.channels, "channel"), request.dtype});
  return {message, code};
}

}  // namespace plainfault::memory
