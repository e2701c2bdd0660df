#include "record/json_source.hpp"

#include <algorithm>

#include "record/json_file.hpp"

namespace plainfault::record {
namespace {

// The parser holds all that it has read since the last text or number began, and on an error spells
// each newline in it as eight bytes.
constexpr std::uint64_t max_stretch = 16 << 20;

}  // namespace

JsonSource::int_type JsonSource::underflow() {
  const auto lines = static_cast<std::uint64_t>(std::count(eback(), egptr(), '\n'));
  const std::size_t count = bytes_.read(piece_.data(), piece_.size());
  if (!bytes_.error().empty()) fail("read", file_, bytes_.error());
  if (count == 0) return traits_type::eof();
  earlier_lines_ += lines;
  setg(piece_.data(), piece_.data(), piece_.data() + count);
  piece_start_ = size() - count;
  since_quote_ = std::find(eback(), egptr(), '"') == egptr() ? since_quote_ + count : 0;
  if (since_quote_ > max_stretch) {
    fail("read", file_, "it has a text, or a gap between two, longer than the limit of 16 MiB");
  }
  return traits_type::to_int_type(piece_[0]);
}

bool JsonSource::ends_before(std::uint64_t position) const {
  if (position > size()) return true;
  // A crash of the machine can leave zeros where the rest of a file should be.
  if (position <= piece_start_) return false;
  const char* rest = eback() + (position - 1 - piece_start_);
  const char* end = egptr();
  return position > 1 && std::all_of(rest, end, [](char byte) { return byte == '\0'; });
}

std::string JsonSource::place_of(std::uint64_t position) const {
  constexpr std::size_t reach = 16;
  const std::string_view piece(eback(), static_cast<std::size_t>(egptr() - eback()));
  const std::size_t at = std::clamp(position, piece_start_ + 1, size() + 1) - 1 - piece_start_;
  const auto lines = static_cast<std::uint64_t>(std::count(eback(), eback() + at, '\n'));
  const std::string line = "line " + std::to_string(earlier_lines_ + lines + 1);

  const std::size_t start = std::max(piece.substr(0, at).rfind('\n') + 1, at - std::min(at, reach));
  std::string_view around = piece.substr(start, at - start + reach);
  around = around.substr(0, around.find_first_of("\r\n"));
  around.remove_prefix(std::min(around.find_first_not_of(" \t"), around.size()));
  const bool is_text = !around.empty() && around.find('\0') == std::string_view::npos;
  return is_text ? line + ", near `" + std::string(around) + '`' : line;
}

}  // namespace plainfault::record
