#include "doubles/cuda/ptx/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace cuda_double::ptx {
namespace {

template <class To, class From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

int fraction_bits(Type type) { return type.bits - 1 - type.exponent_bits; }
int bias(Type type) { return (1 << (type.exponent_bits - 1)) - 1; }
Bits infinity(Type type) { return low_bits(~Bits{0}, type.exponent_bits) << fraction_bits(type); }

Bits flushed(Bits value, Type type) {
  return (value & infinity(type)) == 0 ? value & (Bits{1} << (type.bits - 1)) : value;
}

double real_of_half(Bits value) {
  const int exponent = static_cast<int>(value >> 10 & 31);
  const auto fraction = static_cast<double>(value & 1023);
  const double size = exponent == 0    ? std::ldexp(fraction, -24)
                      : exponent != 31 ? std::ldexp(fraction + 1024, exponent - 25)
                      : fraction == 0  ? INFINITY
                                       : NAN;
  return (value & 0x8000) != 0 ? -size : size;
}

// A carry out of the fraction lands in the exponent, where it belongs.
Bits narrow_bits_of(double value, Type type) {
  const Bits sign = Bits{std::signbit(value)} << (type.bits - 1);
  if (value == 0) return sign;
  if (std::isinf(value)) return sign | infinity(type);
  const int exponent = std::max(std::ilogb(value), 1 - bias(type));
  const double steps = std::nearbyint(std::ldexp(value, fraction_bits(type) - exponent));
  const Bits size = (static_cast<Bits>(exponent + bias(type) - 1) << fraction_bits(type)) +
                    static_cast<Bits>(std::fabs(steps));
  const int mode = std::fegetround();
  const bool outwards = mode == FE_TONEAREST || mode == (value < 0 ? FE_DOWNWARD : FE_UPWARD);
  return sign | std::min(size, infinity(type) - (outwards ? 0 : 1));
}

}  // namespace

Bits saturated(Wide value, Type type) {
  const bool is_signed = type.kind == Type::signed_integer;
  const Wide end = Wide{1} << (type.bits - (is_signed ? 1 : 0));
  return static_cast<Bits>(std::clamp(value, is_signed ? -end : 0, end - 1));
}

double real_of(Bits value, Type type, bool flush) {
  if (flush) value = flushed(value, type);
  if (type.bits == 64) return same_bits<double>(value);
  if (type.exponent_bits == 5) return real_of_half(value);
  return same_bits<float>(static_cast<std::uint32_t>(value << (32 - type.bits)));
}

Bits bits_of(double value, Type type, const Instruction& instruction) {
  if (instruction.has(Modifier::sat)) value = value > 0 ? std::min(value, 1.0) : 0;
  if (instruction.has(Modifier::relu) && value < 0) value = 0;
  if (type.bits == 64) return same_bits<Bits>(value);
  if (std::isnan(value)) return low_bits(~Bits{0}, type.bits - 1);
  const Bits made = type.bits == 32 ? same_bits<std::uint32_t>(static_cast<float>(value))
                                    : narrow_bits_of(value, type);
  return instruction.has(Modifier::ftz) ? flushed(made, type) : made;
}

Rounding::Rounding(const Instruction& instruction) {
  if (instruction.has(Modifier::rz) || instruction.has(Modifier::rzi)) mode_ = FE_TOWARDZERO;
  if (instruction.has(Modifier::rm) || instruction.has(Modifier::rmi)) mode_ = FE_DOWNWARD;
  if (instruction.has(Modifier::rp) || instruction.has(Modifier::rpi)) mode_ = FE_UPWARD;
  if (mode_ != FE_TONEAREST) std::fesetround(mode_);
}

}  // namespace cuda_double::ptx
