#pragma once

#include <plainfault/fault/fault.hpp>

#include <cstdint>
#include <optional>
#include <string>

#include "memory/late/in_flight.hpp"

namespace plainfault::metal::detail {

/// A command buffer's label, and its NSError.
struct CommandError {
  std::string label;
  std::string domain;
  std::int64_t code = 0;
  std::string description;
};

struct Explanation {
  DeviceFailure failure;
  /// The same as an exception, if the ledger found that memory was short.
  std::optional<AllocationError> shortage;
};

/// `in_flight` is null for a stream without an allocator.
Explanation explain(const CommandError& error, memory::InFlight* in_flight);

}  // namespace plainfault::metal::detail
