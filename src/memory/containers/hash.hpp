#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

// Hashing and comparing short text is most of what noting an allocation costs.
namespace plainfault::memory {

// The multiplication does not wait for the hash so far, so those of many words overlap.
inline std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  return (hash << 27 | hash >> 37) + word * 0x9E3779B97F4A7C15U;
}

inline std::uint64_t finish(std::uint64_t hash) {
  hash = (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93U;
  return hash ^ (hash >> 32);
}

template <class Word>
std::uint64_t load(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Reads whole words, the last of which may overlap the one before.
inline std::uint64_t mix_text(std::uint64_t hash, std::string_view text) {
  const char* bytes = text.data();
  const std::size_t size = text.size();
  if (size >= 8) {
    for (std::size_t at = 0; at + 8 < size; at += 8)
      hash = mix(hash, load<std::uint64_t>(bytes + at));
    return mix(hash, load<std::uint64_t>(bytes + size - 8));
  }
  if (size >= 4) {
    return mix(hash, load<std::uint32_t>(bytes) << 32 | load<std::uint32_t>(bytes + size - 4));
  }
  for (const char letter : text) hash = mix(hash, static_cast<unsigned char>(letter));
  return hash;
}

/// For text this short, a call to memcmp costs more than the comparison.
inline bool same_text(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  if (size > 16) return a == b;
  const auto ends_match = [&](auto word) {
    using Word = decltype(word);
    const std::size_t last = size - sizeof word;
    return load<Word>(a.data()) == load<Word>(b.data()) &&
           load<Word>(a.data() + last) == load<Word>(b.data() + last);
  };
  if (size >= 8) return ends_match(std::uint64_t{});
  if (size >= 4) return ends_match(std::uint32_t{});
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

}  // namespace plainfault::memory
