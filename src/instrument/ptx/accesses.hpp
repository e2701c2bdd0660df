// What a kernel's instructions do to memory, and to other threads.
#pragma once

#include "instrument/ptx/body.hpp"

namespace plainfault::ptx {

struct Access {
  enum class Space : std::uint8_t { global, generic, shared };

  Space space = Space::global;
  std::size_t operand = 0;
  std::optional<Location> location;  ///< None if it is of a kind that cannot be checked.
  std::uint32_t bytes = 0;
  bool writes = false;
  bool gives_value = false;
  /// For a copy's source: a register that says how many bytes are really read, or that none are.
  std::string_view size_register{};
};

[[nodiscard]] std::vector<Access> accesses_of(const Statement& statement);

/// Whether threads that have gone different ways may each run their own copy of it.
[[nodiscard]] bool can_be_copied(const Statement& statement);

class Hazards {
 public:
  /// Adds those of a kernel, or of a function that it calls.
  void add(const Body& body, bool is_function);

  bool may_spin = false;           ///< A thread may wait for another to write to memory.
  bool needs_all_threads = false;  ///< One that has left may be waited for in some other way.
  bool has_loop = false;

 private:
  bool calls_in_loop_ = false;
  bool polls_in_function_ = false;
};

}  // namespace plainfault::ptx
