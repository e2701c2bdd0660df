#pragma once

#include <array>

#include "instrument/exchange.hpp"

namespace plainfault::rewriter {

/// What the layer tells `plainfault run`.
struct Finding {
  enum What {
    checked_program,
    unchecked_program,
    /// A program that was counted as checked turns out not to be, or not wholly.
    program_lost,
    /// Another reason for a program that is counted as unchecked already.
    further_reason,
    fault,
  };

  What what = fault;
  /// A fault's kernel, or a program's kernels.
  std::string subject;
  std::string reason;

  Site site;
  Object object;
  /// Of the access from the object's start, and the sizes of the two.
  std::int64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t size = 0;
  std::uint64_t count = 0;
  bool count_is_exact = true;
  std::array<std::uint64_t, 3> thread{};
  bool thread_is_first = true;
  std::uint64_t launch = 0;
};

std::string encode(const Finding& finding);
std::optional<Finding> decode_finding(std::string_view bytes);

/// Faults with one key are reported once, and their counts are added.
inline std::string key_of(const Finding& fault) {
  const Line& line = fault.site.line;
  return fault.subject + '\n' + line.file + '\n' + std::to_string(line.number) + '\n' + line.text +
         '\n' + fault.object.name + (fault.site.writes ? "\nwrite" : "\nread");
}

}  // namespace plainfault::rewriter
