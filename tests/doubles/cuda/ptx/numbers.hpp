// Between a register's bits and the numbers that they stand for.
#pragma once

#include <cfenv>

#include "doubles/cuda/ptx/module.hpp"

namespace cuda_double::ptx {

constexpr Bits low_bits(Bits value, Bits count) {
  return count >= 64 ? value : value & ((Bits{1} << count) - 1);
}

constexpr Bits sign_extended(Bits value, Bits count) {
  const Bits sign = Bits{1} << (count - 1);
  return (low_bits(value, count) ^ sign) - sign;
}

/// Extends a `type` to 64 bits.
constexpr Bits extended(Bits value, Type type) {
  return type.kind == Type::signed_integer ? sign_extended(value, type.bits)
                                           : low_bits(value, type.bits * type.lanes);
}

/// Holds any integer of PTX, signed or not.
__extension__ using Wide = __int128;

constexpr Wide integer_of(Bits value, Type type) {
  value = extended(value, type);
  return type.kind == Type::signed_integer ? Wide{static_cast<std::int64_t>(value)} : Wide{value};
}

Bits saturated(Wide value, Type type);

/// Of the lowest lane. With `flush`, a subnormal gives zero.
double real_of(Bits value, Type type, bool flush = false);
/// Rounds in the present mode, and then applies the instruction's .ftz, .sat and .relu.
Bits bits_of(double value, Type type, const Instruction& instruction);

/// Sets an instruction's rounding mode while it lives.
class Rounding {
 public:
  explicit Rounding(const Instruction& instruction);
  Rounding(const Rounding&) = delete;
  ~Rounding() {
    if (mode_ != FE_TONEAREST) std::fesetround(FE_TONEAREST);
  }

 private:
  int mode_ = FE_TONEAREST;
};

}  // namespace cuda_double::ptx
