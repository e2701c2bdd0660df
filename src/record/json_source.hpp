#pragma once

#include <cstdint>
#include <filesystem>
#include <streambuf>
#include <string>
#include <vector>

#include "text/file.hpp"

namespace plainfault::record {

/// A JSON file's bytes, a piece at a time. It throws FileError if the file cannot be read or passes
/// a limit, so it suits a pipe or a device that never ends.
class JsonSource : public std::streambuf {
 public:
  /// `file` must outlive it.
  JsonSource(const std::filesystem::path& file, std::uint64_t max_mib)
      : file_(file), bytes_(file.string(), max_mib) {}

  /// How many bytes have been read.
  [[nodiscard]] std::uint64_t size() const { return bytes_.size(); }

  /// These take the place of one of the last bytes that were read, counted from 1.
  [[nodiscard]] bool ends_before(std::uint64_t position) const;
  /// The line, and the text that is near, since a record is all on one line.
  [[nodiscard]] std::string place_of(std::uint64_t position) const;

 private:
  int_type underflow() override;

  const std::filesystem::path& file_;
  text::BoundedFile bytes_;
  std::vector<char> piece_ = std::vector<char>(16384);
  std::uint64_t piece_start_ = 0;
  std::uint64_t earlier_lines_ = 0;
  std::uint64_t since_quote_ = 0;
};

}  // namespace plainfault::record
