// What a driver's preprocessor defines. The rewriter must take the same branches as it does.
#pragma once

#include "instrument/exchange.hpp"
#include "watch/layer/opencl/checked/driver.hpp"

namespace plainfault::bounds {

/// A request with the macros that the specification promises for this device.
rewriter::RewriteRequest request_for(cl_device_id device, std::string source, std::string options);

/// Asks the driver, by running a small kernel, how it defines `names`. True if that changes the
/// request.
bool correct_macros(cl_context context, cl_device_id device, const std::vector<std::string>& names,
                    rewriter::RewriteRequest& request);

}  // namespace plainfault::bounds
