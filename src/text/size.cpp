#include "text/size.hpp"

#include <cctype>
#include <cmath>
#include <cstdlib>
#include <string>

namespace plainfault::text {
namespace {

std::string_view trimmed(std::string_view text) {
  constexpr const char* blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::optional<int> power_of(std::string_view given) {
  std::string unit;
  for (const unsigned char letter : given) unit += static_cast<char>(std::tolower(letter));
  if (unit.empty() || unit == "b" || unit == "byte" || unit == "bytes") return 0;
  const std::size_t index = std::string_view("kmgt").find(unit[0]);
  const std::string rest = unit.substr(1);
  if (index == std::string_view::npos) return std::nullopt;
  if (!rest.empty() && rest != "b" && rest != "i" && rest != "ib") return std::nullopt;
  return 10 * static_cast<int>(index + 1);
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  text = trimmed(text);
  const std::string number(text.substr(0, text.find_first_not_of("0123456789.")));
  const auto power = power_of(trimmed(text.substr(number.size())));
  char* end = nullptr;
  const long double count = std::strtold(number.c_str(), &end);
  if (!power || *end != '\0' || (*power == 0 && count != std::floor(count))) return std::nullopt;
  const long double bytes = std::ldexp(count, *power);
  if (bytes < 1 || bytes >= std::ldexp(1.0L, 63)) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace plainfault::text
