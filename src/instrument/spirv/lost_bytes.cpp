#include "instrument/spirv/lost_bytes.hpp"

#include <algorithm>

namespace plainfault::spirv {

void restore_string_ends(Words& words) {
  constexpr std::size_t header_words = 5;
  for (std::size_t at = header_words, count = 0; at < words.size(); at += count) {
    count = words[at] >> spv::WordCountShift;
    if (count == 0 || count > words.size() - at) return;
    const std::uint32_t op = words[at] & spv::OpCodeMask;
    const bool ends_in_text = op == spv::OpString || op == spv::OpSource ||
                              op == spv::OpSourceContinued || op == spv::OpModuleProcessed;
    std::uint32_t& last = words[at + count - 1];
    if (ends_in_text && last >> 24U == 0xFFU) last &= 0xFFFFFFU;
  }
}

bool starts_with(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() &&
         std::equal(prefix.begin(), prefix.end(), text.begin(),
                    [](char wanted, char given) { return given == wanted || given == lost_byte; });
}

}  // namespace plainfault::spirv
