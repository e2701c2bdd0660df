// Internal: version 1 of the token that a failed check writes at PF_TOKENS.
//
// A token is "@pf1" and then numbers. A number is its hexadecimal digits, lowest first, as the
// letters a to p, with the last one in upper case. The numbers are:
//
//   the site's id
//   for each value, its type and then
//     signed             twice the value, or for a negative one the complement of that
//     unsigned, bool     the value
//     float, dtype       the bits
//     string, operation  a name: its id from PF_NAME or 0, its length, and each byte
//     shape              the rank, and the first max_rank sizes as signed values
//     tensor             the dtype, a name and a shape
//     own tensor         the name of a runtime's own dtype, a name and a shape
//     operands           their count, and a name and a shape for each
//     nothing            no more
//   PF_TYPE_NONE
//   a checksum of the numbers' letters, which shows any one wrong letter, and nearly all other
//   damage
#pragma once

#include <cstddef>
#include <cstdint>
#include <plainfault/core/check_value.hpp>

namespace plainfault::detail {

inline constexpr std::uint32_t token_type_own_tensor = 12;
inline constexpr std::uint32_t token_type_nothing = 13;
inline constexpr std::uint32_t token_type_operation = 14;
inline constexpr std::uint32_t token_type_operands = 15;

constexpr std::uint16_t add_to_checksum(std::uint16_t sum, char letter) {
  return static_cast<std::uint16_t>(sum * 37U + static_cast<unsigned char>(letter));
}

/// Writes one token to an `Output` that has `put(char)`.
template <class Output>
class TokenWriter {
 public:
  PF_DETAIL_INLINE void start(std::uint32_t site) {
    // Packed in a number, since this level promises no strings.
    for (std::uint32_t mark = '@' | 'p' << 8 | 'f' << 16 | '1' << 24; mark != 0; mark >>= 8) {
      output.put(static_cast<char>(mark));
    }
    word(site);
  }

  PF_DETAIL_INLINE void finish() {
    word(PF_TYPE_NONE);
    word(checksum_);
  }

  void add(std::int32_t value) { add(std::int64_t{value}); }
  void add(std::uint32_t value) { add(std::uint64_t{value}); }
  void add(std::int64_t value) { typed(PF_TYPE_SIGNED).signed_number(value); }
  void add(std::uint64_t value) { typed(PF_TYPE_UNSIGNED).number(value); }
  void add(const Name& value) { typed(PF_TYPE_STRING).name(value); }
  void add(const Operation& value) { typed(token_type_operation).name(*value.name); }
  void add(NoOperation) { typed(token_type_nothing); }
  void add(const ShapeView& value) { typed(PF_TYPE_SHAPE).shape(value); }
  void add(const Operand& value) { tensor(DType::unknown, value); }

  void add(const TypedOperand& value) {
    if (value.own_dtype == nullptr) return tensor(value.dtype, value.operand);
    typed(token_type_own_tensor).name(value.own_dtype);
    name(value.operand.name);
    shape(value.operand.shape);
  }

  void add(Bool value) { typed(PF_TYPE_BOOL).word(static_cast<std::uint32_t>(value)); }
  void add(DTypeNumber value) { typed(PF_TYPE_DTYPE).word(static_cast<std::uint32_t>(value)); }
  void add(Float32 bits) { typed(PF_TYPE_FLOAT32).word(static_cast<std::uint32_t>(bits)); }
  void add(Float64 bits) { typed(PF_TYPE_FLOAT64).number(static_cast<std::uint64_t>(bits)); }

  void add(const OperandList& operands) {
    typed(token_type_operands).number(operands.size);
    for (std::size_t index = 0; index < operands.size; ++index) {
      const Operand operand = operands[index];
      name(operand.name);
      shape(operand.shape);
    }
  }

 private:
  PF_DETAIL_NOINLINE void number(std::uint64_t value) {
    do {
      const auto digit = static_cast<unsigned>(value & 15);
      value >>= 4;
      const auto letter = static_cast<char>((value != 0 ? 'a' : 'A') + digit);
      checksum_ = add_to_checksum(checksum_, letter);
      output.put(letter);
    } while (value != 0);
  }

  PF_DETAIL_NOINLINE void word(std::size_t value) { number(value); }

  PF_DETAIL_INLINE TokenWriter& typed(std::uint32_t type) {
    word(type);
    return *this;
  }

  PF_DETAIL_NOINLINE void signed_number(std::int64_t value) {
    number(static_cast<std::uint64_t>(value) << 1 ^ (value < 0 ? ~std::uint64_t{0} : 0));
  }

  void name(const Name& value) {
    const std::string_view text = value.text();
    word(value.token());
    word(text.size());
    for (const char letter : text) word(static_cast<unsigned char>(letter));
  }

  void shape(const ShapeView& value) {
    word(value.rank());
    for (std::size_t axis = 0; axis < value.rank() && axis < max_rank; ++axis) {
      signed_number(value[axis]);
    }
  }

  void tensor(DType dtype, const Operand& operand) {
    typed(PF_TYPE_TENSOR).word(static_cast<std::size_t>(dtype));
    name(operand.name);
    shape(operand.shape);
  }

  std::uint16_t checksum_ = 0;

 public:
  Output output;
};

}  // namespace plainfault::detail
