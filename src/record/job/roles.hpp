#pragma once

#include <plainfault/record/record.hpp>

namespace plainfault::record {

/// Whether a fault is its process's own, or what became of it after another's.
enum class Role {
  cause,
  given_nan,  ///< In the gradients that ranks share.
  timeout,
  lost_peer,
  stop,  ///< It was told to stop, or is a launcher's word that a rank has failed.
};

[[nodiscard]] Role role_of(const RecordedFault& fault);

/// Whether the program is known to have caught it and gone on.
[[nodiscard]] inline bool was_handled(const RecordedFault& fault) { return fault.fatal == false; }

}  // namespace plainfault::record
