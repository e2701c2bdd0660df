#pragma once

#include <cstddef>
#include <string_view>

namespace plainfault::memory {

/// Adds `name` to this thread's path, and gives what `leave_scope` needs to take it off again.
std::size_t enter_scope(std::string_view name) noexcept;
void leave_scope(std::size_t outer) noexcept;

}  // namespace plainfault::memory
