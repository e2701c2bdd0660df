#pragma once

#include <plainfault/fault/fault.hpp>

#include <string>
#include <string_view>

// The lines that follow the first of a fault. Each begins with a newline.
namespace plainfault::detail {

/// What `plainfault run` knows of a check that it added, and a check in the source does not.
struct AddedCheck {
  std::string_view source;
  std::string_view caller;  ///< Of the launch.
  std::uint64_t last_launch = 0;
  const char* thread_noun;
};

std::string evidence_text(const Fault& fault, const AddedCheck* added = nullptr);

/// Those that follow the driver's message.
std::string evidence_text(const DeviceFailure& failure);

/// The one line for the failures that found the channel full.
std::string dropped_text(const FaultReport& report);

/// The one line for FaultReport::skipped.
inline constexpr char skipped_text[] =
    "later launches that open with PF_EARLIER_FAULT skipped their work";

}  // namespace plainfault::detail
