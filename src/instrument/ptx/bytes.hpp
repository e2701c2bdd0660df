#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "instrument/ptx/refusal.hpp"

namespace plainfault::ptx {

/// Reads a binary format, and throws Refusal rather than read past its end.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  [[nodiscard]] std::string_view rest() const { return bytes_; }

  [[nodiscard]] Bytes part(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) damaged();
    return Bytes(bytes_.substr(offset, size));
  }

  template <class Value>
  [[nodiscard]] Value at(std::uint64_t offset) const {
    Value value;
    std::memcpy(&value, part(offset, sizeof value).bytes_.data(), sizeof value);
    return value;
  }

  Bytes take(std::uint64_t size) {
    const Bytes taken = part(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

  template <class Value>
  Value take() {
    return take(sizeof(Value)).at<Value>(0);
  }

  std::string_view take_text() {
    const std::string_view text = take(bytes_.find('\0')).bytes_;
    take(1);
    return text;
  }

  /// LEB128. A signed one is given in two's complement.
  std::uint64_t take_number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64;) {
      const auto byte = take<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      shift += 7;
      if ((byte & 0x80U) != 0) continue;
      return is_signed && shift < 64 && (byte & 0x40U) != 0 ? value | ~std::uint64_t{0} << shift
                                                            : value;
    }
    damaged();
  }

  [[noreturn]] static void damaged() { throw Refusal("its binary is damaged, or of a new kind"); }

 private:
  std::string_view bytes_;
};

}  // namespace plainfault::ptx
