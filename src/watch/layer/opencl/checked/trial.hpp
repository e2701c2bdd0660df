// A driver's compiler runs in the user's process, and some crash on checked copies whose originals
// they build. On those, plainfault-trial builds each new copy first.
#pragma once

#include "instrument/exchange.hpp"
#include "watch/layer/opencl/checked/driver.hpp"

namespace plainfault::bounds {

/// Why the copy must not be given to this device's driver in this process; empty if it may be.
std::string try_elsewhere(cl_device_id device, const rewriter::Rewritten& rewritten);

}  // namespace plainfault::bounds
