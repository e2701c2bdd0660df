#pragma once

#include <stdexcept>

namespace plainfault::ptx {

/// Why a kernel cannot be checked, worded to follow its name: "it calls through a pointer".
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace plainfault::ptx
