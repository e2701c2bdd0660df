// Runs a kernel of a parsed module, one thread at a time and always in the same order.
#pragma once

#include <functional>

#include "doubles/cuda/driver/control.hpp"
#include "doubles/cuda/ptx/module.hpp"

namespace cuda_double::ptx {

struct Allocation {
  Bits start = 0, bytes = 0;
};

/// What a kernel runs in. Its global memory is this process's.
struct Surroundings {
  /// Has 0 bytes if none holds the address.
  std::function<Allocation(Bits address)> allocation_at;
  std::function<bool(Bits address, std::size_t bytes)> is_mapped;
  /// Takes a line of JSON for each stray access and each failed assert.
  std::function<void(const std::string&)> log;
  /// Whether a kernel goes on after a stray access, and its other threads after an assert.
  bool lenient = false;
};

/// Writes the initial values of global and constant variables, which must have their addresses.
void initialize_variables(const Module& module);

std::size_t static_shared_bytes(const Module& module, const Function& kernel);

/// Returns 0, or the sticky error that the kernel gives.
int run(const Module& module, const Function& kernel, const Shape& shape, const char* parameters,
        const Surroundings& surroundings);

}  // namespace cuda_double::ptx
