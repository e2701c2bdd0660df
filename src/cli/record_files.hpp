#pragma once

#include <plainfault/record/record.hpp>

#include "text/rows.hpp"

namespace plainfault::cli {

/// The records that `report` was given, as one.
struct Gathered {
  Record record;
  bool from_folder = false;
  bool has_unread = false;       ///< Whether a file in a folder could not be read.
  bool is_abridged = false;      ///< Whether most ledgers have only their totals.
  std::vector<text::Row> notes;  ///< The files that are not in it, and why.
};

/// Each of `paths` is a record or a folder of them. Only the latest job is kept, and with `rank`,
/// only that rank. Throws FileError, but not for one file of a folder.
[[nodiscard]] Gathered gather(const std::vector<std::string>& paths,
                              std::optional<std::uint32_t> rank);

}  // namespace plainfault::cli
