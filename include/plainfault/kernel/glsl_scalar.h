// Numbers that carry their type, and the helper checks on them, in 32-bit arithmetic. They decide
// as scalar.h does. After inlining the types are constants, so most of each comparison folds away.
#ifndef PLAINFAULT_KERNEL_GLSL_SCALAR_H
#define PLAINFAULT_KERNEL_GLSL_SCALAR_H

#include "glsl_channel.h"

struct pf_scalar {
  uint type;
  // The low word, then the high one.
  uvec2 bits;
  // The bits of the nearest float.
  uint rounded;
  // Whether its own type has 64 bits.
  bool wide;
};

pf_scalar pf_nothing() { return pf_scalar(PF_TYPE_NONE, uvec2(0u), 0u, false); }

pf_scalar pf_integer_of(int value) {
  return pf_scalar(PF_TYPE_SIGNED, uvec2(value, value >> 31), floatBitsToUint(float(value)), false);
}
pf_scalar pf_integer_of(uint value) {
  return pf_scalar(PF_TYPE_UNSIGNED, uvec2(value, 0u), floatBitsToUint(float(value)), false);
}

pf_scalar pf_scalar_of(int value) { return pf_integer_of(value); }
pf_scalar pf_scalar_of(uint value) { return pf_integer_of(value); }
pf_scalar pf_scalar_of(bool value) {
  return pf_scalar(PF_TYPE_BOOL, uvec2(value, 0u), floatBitsToUint(float(value)), false);
}
pf_scalar pf_scalar_of(float value) {
  return pf_scalar(PF_TYPE_FLOAT32, uvec2(floatBitsToUint(value), 0u), floatBitsToUint(value),
                   false);
}

uint pf_put(uint channel, uint at, pf_scalar value) {
  return pf_put_number(channel, at, value.type, value.bits.x, value.bits.y);
}

// Gives `ok`, and reports the values unless it holds. The last three may be nothing.
bool pf_check_scalars(uint channel, uvec2 site, bool ok, pf_scalar a, pf_scalar b, pf_scalar c,
                      pf_scalar d) {
#if PF_REPORTING
  if (!ok) {
    const uint slot = pf_reserve(channel, site);
    if (slot < PF_DETAIL_UNWANTED) {
      pf_held = uint[](PF_DETAIL_TYPES(a.type, b.type, c.type, d.type), a.bits.x, a.bits.y,
                       b.bits.x, b.bits.y, c.bits.x, c.bits.y, d.bits.x, d.bits.y);
      pf_held_count = b.type == PF_TYPE_NONE ? 3u : d.type == PF_TYPE_NONE ? 7u : 9u;
      pf_close(channel, site, slot);
      pf_held_count = 0u;
    }
  }
#endif
  return ok;
}

bool pf_check_placed(uint channel, uvec2 site, bool ok, pf_scalar index, pf_scalar position,
                     pf_scalar dim, pf_scalar size) {
  const bool placed = position.type != PF_TYPE_NONE;
  return pf_check_scalars(channel, site, ok, index, placed ? position : dim, placed ? dim : size,
                          placed ? size : position);
}

bool pf_below(uvec2 a, uvec2 b) { return a.y == b.y ? a.x < b.x : a.y < b.y; }

bool pf_is_negative(pf_scalar integer) {
  return integer.type == PF_TYPE_SIGNED && int(integer.bits.y) < 0;
}

bool pf_index_fits(pf_scalar index, pf_scalar size) {
  if (index.wide || size.wide) {
    return !pf_is_negative(index) && !pf_is_negative(size) && pf_below(index.bits, size.bits);
  }
  // The limit depends on the size alone, so a loop pays one comparison.
  const uint limit = size.type == PF_TYPE_SIGNED ? uint(max(int(size.bits.x), 0)) : size.bits.x;
  const bool signs_differ = index.type == PF_TYPE_SIGNED && size.type != PF_TYPE_SIGNED;
  return index.bits.x < (signs_differ ? min(limit, 0x80000000u) : limit);
}

bool pf_check_index(uint channel, uvec2 site, pf_scalar index, pf_scalar dim, pf_scalar size,
                    pf_scalar position) {
  return pf_check_placed(channel, site, pf_index_fits(index, size), index, position, dim, size);
}

// The index counted from the front. It is negative if the index is below -size.
pf_scalar pf_wrapped(pf_scalar index, pf_scalar size) {
  if (pf_is_negative(index)) {
    uint carry;
    index.bits.x = uaddCarry(index.bits.x, size.bits.x, carry);
    index.bits.y += size.bits.y + carry;
  }
  index.wide = true;
  return index;
}

bool pf_wrap_index(uint channel, uvec2 site, inout int index, pf_scalar dim, pf_scalar size,
                   pf_scalar position) {
  const pf_scalar given = pf_integer_of(index);
  const pf_scalar wrapped = pf_wrapped(given, size);
  const bool ok = pf_index_fits(wrapped, size) && pf_below(wrapped.bits, uvec2(0x80000000u, 0u));
  if (ok) index = int(wrapped.bits.x);
  return pf_check_placed(channel, site, ok, given, position, dim, size);
}

#define PF_DETAIL_SAFE_INDEX_OVERLOAD(T)                                                      \
  T pf_safe_index(uint channel, uvec2 site, T index, pf_scalar dim, pf_scalar size,           \
                  pf_scalar position) {                                                       \
    const bool ok = pf_check_index(channel, site, pf_integer_of(index), dim, size, position); \
    return ok ? index : T(0);                                                                 \
  }
PF_DETAIL_SAFE_INDEX_OVERLOAD(int)
PF_DETAIL_SAFE_INDEX_OVERLOAD(uint)

// Floats are judged by their bits, since Vulkan lets a driver assume that none is a NaN or an
// infinity. A rank is an integer that sorts as the float does, with each NaN beyond an infinity.
#define PF_DETAIL_FLOAT_INFINITY 0x7F800000

int pf_float_rank(uint bits) {
  const int magnitude = int(bits & 0x7FFFFFFFu);
  return int(bits) < 0 ? -magnitude : magnitude;
}

bool pf_integer_at_most(pf_scalar a, pf_scalar b) {
  return pf_is_negative(a) == pf_is_negative(b) ? !pf_below(b.bits, a.bits) : pf_is_negative(a);
}

bool pf_in_range(pf_scalar value, pf_scalar low, pf_scalar high) {
  if (value.type != PF_TYPE_FLOAT32 && low.type != PF_TYPE_FLOAT32 &&
      high.type != PF_TYPE_FLOAT32) {
    return pf_integer_at_most(low, value) && pf_integer_at_most(value, high);
  }
  const int from = pf_float_rank(low.rounded);
  const int rank = pf_float_rank(value.rounded);
  const int to = pf_float_rank(high.rounded);
  return -PF_DETAIL_FLOAT_INFINITY <= from && from <= rank && rank <= to &&
         to <= PF_DETAIL_FLOAT_INFINITY;
}

bool pf_check_range(uint channel, uvec2 site, pf_scalar value, pf_scalar low, pf_scalar high) {
  const bool ok = pf_in_range(value, low, high);
  return pf_check_scalars(channel, site, ok, value, low, high, pf_nothing());
}

bool pf_check_finite(uint channel, uvec2 site, pf_scalar value) {
  const bool ok =
      value.type != PF_TYPE_FLOAT32 || int(value.bits.x & 0x7FFFFFFFu) < PF_DETAIL_FLOAT_INFINITY;
  return pf_check_scalars(channel, site, ok, value, pf_nothing(), pf_nothing(), pf_nothing());
}

#endif
