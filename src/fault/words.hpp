#pragma once

#include <plainfault/kernel/layout.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

namespace plainfault::detail {

/// Reads a channel, or a part of one, as the 32-bit words that kernels wrote.
class Words {
 public:
  explicit Words(const void* bytes) : bytes_(static_cast<const unsigned char*>(bytes)) {}

  std::uint32_t operator[](std::size_t i) const {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes_ + 4 * i, 4);
    return word;
  }

  [[nodiscard]] std::uint64_t pair(std::size_t i) const {
    return (*this)[i] | std::uint64_t{(*this)[i + 1]} << 32U;
  }

  [[nodiscard]] Words from(std::size_t i) const { return Words(bytes_ + 4 * i); }
  [[nodiscard]] Words head(std::size_t record) const {
    return from(PF_HEADS + record * PF_HEAD_WORDS);
  }
  [[nodiscard]] Words slots(std::size_t record) const {
    return from(PF_BODIES + record * PF_SLOTS * PF_SLOT_WORDS);
  }
  [[nodiscard]] Words text(std::size_t record) const {
    return from(PF_TEXTS + record * PF_TEXT_WORDS);
  }

  [[nodiscard]] bool all_zero(std::size_t count) const {
    std::uint32_t any = 0;
    for (std::size_t i = 0; i < count; ++i) any |= (*this)[i];
    return any == 0;
  }

 private:
  const unsigned char* bytes_;
};

/// The tag in a record's head, if it is there and whole.
inline std::optional<std::uint32_t> tag_of(Words head) {
  if (head[PF_HEAD_TAG] != ~head[PF_HEAD_TAG + 1]) return std::nullopt;
  return head[PF_HEAD_TAG];
}

/// What a sealed slot ends with. `slot` is its number among all of the channel's.
inline std::uint32_t checksum(Words channel, std::uint32_t slot) {
  const Words text = channel.text(slot / PF_SLOTS);
  const Words values = channel.slots(0).from(std::size_t{slot} * PF_SLOT_WORDS);
  std::uint32_t sum = slot;
  for (std::size_t i = 0; i < std::size_t{4} * PF_TEXT_END; ++i) {
    sum = PF_CHECKSUM_STEP(sum, values[i / 16] + (text[i / 4] >> 8 * (i % 4) & 0xFFU));
  }
  return sum;
}

}  // namespace plainfault::detail
