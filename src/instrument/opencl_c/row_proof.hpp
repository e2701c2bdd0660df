// A kernel that copies rows, as in `out[row * n + x] = table[ids[row] * n + x]`, takes addresses
// from data, so the host cannot prove it safe. PoCL runs it several work-items at a time, which a
// check at each access prevents. So its copy first tests both ends of the work-group's row, and
// runs the original code if every access is in bounds at both. PoCL makes that test once for the
// row.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "instrument/opencl_c/source.hpp"

namespace plainfault::rewriter {

struct RowProof {
  /// A function to put ahead of the program.
  std::string definition;
  /// For the start of the kernel: whether no access can be out of bounds in this work-item's row.
  std::string condition;
};

/// Nothing unless each address is linear in the id in dimension 0, and one depends on a value that
/// the whole row loads. `objects` names the object of each pointer parameter.
std::optional<RowProof> prove_rows(const Source& source, const Parsed& parsed,
                                   const Parsed::Declaration& kernel,
                                   const std::map<Index, std::string>& objects);

}  // namespace plainfault::rewriter
