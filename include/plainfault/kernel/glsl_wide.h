// 64-bit values in GLSL. A compiler drops the functions that nothing calls, so a shader needs
// shaderInt64 or shaderFloat64 only if it passes such a value itself.
#ifndef PLAINFAULT_KERNEL_GLSL_WIDE_H
#define PLAINFAULT_KERNEL_GLSL_WIDE_H

#include "glsl_scalar.h"

pf_scalar pf_integer_of(int64_t value) {
  return pf_scalar(PF_TYPE_SIGNED, uvec2(unpackInt2x32(value)), floatBitsToUint(float(value)),
                   true);
}
pf_scalar pf_integer_of(uint64_t value) {
  return pf_scalar(PF_TYPE_UNSIGNED, unpackUint2x32(value), floatBitsToUint(float(value)), true);
}
pf_scalar pf_scalar_of(int64_t value) { return pf_integer_of(value); }
pf_scalar pf_scalar_of(uint64_t value) { return pf_integer_of(value); }

PF_DETAIL_SAFE_INDEX_OVERLOAD(int64_t)
PF_DETAIL_SAFE_INDEX_OVERLOAD(uint64_t)

bool pf_wrap_index(uint channel, uvec2 site, inout int64_t index, pf_scalar dim, pf_scalar size,
                   pf_scalar position) {
  const pf_scalar given = pf_integer_of(index);
  const pf_scalar wrapped = pf_wrapped(given, size);
  const bool ok = pf_index_fits(wrapped, size);
  if (ok) index = packInt2x32(ivec2(wrapped.bits));
  return pf_check_placed(channel, site, ok, given, position, dim, size);
}

// A type of its own, so that only a check which has a double does arithmetic on doubles.
struct pf_double {
  pf_scalar scalar;
};

pf_double pf_scalar_of(double value) {
  return pf_double(pf_scalar(PF_TYPE_FLOAT64, unpackDouble2x32(value), 0u, true));
}

// Without this, a float16_t would be promoted to a double. It borrows an extension that shaders do
// not use for the type, so that it can put things back as they were.
#extension GL_AMD_gpu_shader_half_float : enable
pf_scalar pf_scalar_of(float16_t value) { return pf_scalar_of(float(value)); }
#extension GL_AMD_gpu_shader_half_float : disable

pf_scalar pf_unwrap(pf_scalar value) { return value; }
pf_scalar pf_unwrap(pf_double value) { return value.scalar; }

uint pf_put(uint channel, uint at, pf_double value) { return pf_put(channel, at, value.scalar); }

uvec2 pf_double_bits(pf_scalar value) {
  if (value.type == PF_TYPE_FLOAT64) return value.bits;
  if (value.type == PF_TYPE_FLOAT32) return unpackDouble2x32(double(uintBitsToFloat(value.bits.x)));
  const double high = pf_is_negative(value) ? double(int(value.bits.y)) : double(value.bits.y);
  return unpackDouble2x32(high * 4294967296.0 + double(value.bits.x));
}

#define PF_DETAIL_DOUBLE_INFINITY uvec2(0u, 0x7FF00000u)

uvec2 pf_double_magnitude(uvec2 bits) { return bits & uvec2(0xFFFFFFFFu, 0x7FFFFFFFu); }

// False if either is a NaN.
bool pf_double_at_most(uvec2 a, uvec2 b) {
  const uvec2 size_a = pf_double_magnitude(a);
  const uvec2 size_b = pf_double_magnitude(b);
  if (pf_below(PF_DETAIL_DOUBLE_INFINITY, size_a) || pf_below(PF_DETAIL_DOUBLE_INFINITY, size_b))
    return false;
  if (int(a.y ^ b.y) < 0) return int(a.y) < 0 || (size_a | size_b) == uvec2(0u);
  return int(a.y) < 0 ? !pf_below(size_a, size_b) : !pf_below(size_b, size_a);
}

// A float that was compared with doubles is shown as one, as in scalar.h.
pf_scalar pf_as_compared(pf_scalar value) {
  return value.type == PF_TYPE_FLOAT32 ? pf_scalar(PF_TYPE_FLOAT64, pf_double_bits(value), 0u, true)
                                       : value;
}

bool pf_check_doubles(uint channel, uvec2 site, pf_scalar value, pf_scalar low, pf_scalar high) {
  const bool ok = pf_double_at_most(pf_double_bits(low), pf_double_bits(value)) &&
                  pf_double_at_most(pf_double_bits(value), pf_double_bits(high));
  return pf_check_scalars(channel, site, ok, pf_as_compared(value), pf_as_compared(low),
                          pf_as_compared(high), pf_nothing());
}

#define PF_DETAIL_RANGE_OVERLOAD(Value, Low, High)                                             \
  bool pf_check_range(uint channel, uvec2 site, Value value, Low low, High high) {             \
    return pf_check_doubles(channel, site, pf_unwrap(value), pf_unwrap(low), pf_unwrap(high)); \
  }
PF_DETAIL_RANGE_OVERLOAD(pf_double, pf_double, pf_double)
PF_DETAIL_RANGE_OVERLOAD(pf_double, pf_double, pf_scalar)
PF_DETAIL_RANGE_OVERLOAD(pf_double, pf_scalar, pf_double)
PF_DETAIL_RANGE_OVERLOAD(pf_double, pf_scalar, pf_scalar)
PF_DETAIL_RANGE_OVERLOAD(pf_scalar, pf_double, pf_double)
PF_DETAIL_RANGE_OVERLOAD(pf_scalar, pf_double, pf_scalar)
PF_DETAIL_RANGE_OVERLOAD(pf_scalar, pf_scalar, pf_double)

bool pf_check_finite(uint channel, uvec2 site, pf_double value) {
  const bool ok = pf_below(pf_double_magnitude(value.scalar.bits), PF_DETAIL_DOUBLE_INFINITY);
  return pf_check_scalars(channel, site, ok, value.scalar, pf_nothing(), pf_nothing(),
                          pf_nothing());
}

#endif
