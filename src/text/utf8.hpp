#pragma once

#include <cstdint>
#include <string>

namespace plainfault::text {

inline void append_utf8(std::string& out, std::uint32_t letter) {
  const int extra = (letter > 0x7F) + (letter > 0x7FF) + (letter > 0xFFFF);
  out += static_cast<char>((extra != 0 ? 0xFF80U >> extra : 0U) | letter >> (6 * extra));
  for (int rest = extra - 1; rest >= 0; --rest) {
    out += static_cast<char>(0x80U | (letter >> (6 * rest) & 0x3FU));
  }
}

}  // namespace plainfault::text
