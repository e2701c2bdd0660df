// Where in the user's source each instruction came from.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace plainfault::ptx {

struct SourceLine {
  std::string file;
  unsigned number = 0;
};

/// By the line of PTX.
using SourceLines = std::map<unsigned, SourceLine>;

/// Whether code that is inlined from this file should be shown at its caller's line.
[[nodiscard]] bool is_library(std::string_view file);

/// A cubin's copy of its PTX has no .loc. It has two tables of DWARF instead, which lead from each
/// address to a line of PTX and to a line of source. Throws Refusal.
[[nodiscard]] SourceLines join_line_tables(std::string_view to_ptx, std::string_view to_source);

}  // namespace plainfault::ptx
