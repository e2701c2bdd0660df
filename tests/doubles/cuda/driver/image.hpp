// The kernels and variables of PTX, a cubin or a fatbin.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "doubles/cuda/driver/control.hpp"

namespace cuda_double {

struct Parameter {
  std::size_t offset, bytes;
};

struct Entry {
  std::string name;
  std::vector<Parameter> parameters;
  int most_shared_bytes = 48 << 10;
  int most_threads = 1024, static_shared_bytes = 0;
  Body body = nullptr;
  const void* closure = nullptr;
  /// Owns the closure of a kernel that the interpreter runs.
  std::shared_ptr<const void> interpreted;

  std::size_t parameter_bytes() const {
    return parameters.empty() ? 0 : parameters.back().offset + parameters.back().bytes;
  }
};

struct Image {
  std::map<std::string, std::shared_ptr<Entry>> entries;
  std::map<std::string, std::size_t> variable_bytes;
  /// What the kernels were compiled from, if that is there and the interpreter is on.
  std::string ptx;
};

/// Throws the driver's status if it is none of those, or has nothing for sm_90.
Image read_image(const void* data);

}  // namespace cuda_double
