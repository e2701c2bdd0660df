// Numbers that carry their type, and the helper checks on them, for languages with 64-bit integers.
// After inlining the types are constants, so each comparison is left with one of its branches.
//
// Besides what algorithm.h needs, a language's file defines:
//   pf_u64, pf_i64, PF_DETAIL_HAS_DOUBLE, pf_site_reports(site)
//   pf_float_bits(float); with PF_DETAIL_HAS_DOUBLE also pf_double_bits(double) and
//   pf_bits_float(pf_u32)
// It may also define:
//   PF_DETAIL_COMPARES_TWICE   if two comparisons cost less than working out a limit for one
#ifndef PLAINFAULT_KERNEL_SCALAR_H
#define PLAINFAULT_KERNEL_SCALAR_H

#include "algorithm.h"

// OpenCL C shares this file, and has only C's casts.
#if defined(__cplusplus) && defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#endif

PF_DETAIL_BEGIN_NAMESPACE

typedef struct pf_scalar_fields {
  pf_u64 bits;
  pf_u32 type;
} pf_scalar;

PF_DETAIL_FUNCTION pf_scalar pf_make_scalar(pf_u32 type, pf_u64 bits) {
  const pf_scalar scalar = {bits, type};
  return scalar;
}

PF_DETAIL_FUNCTION pf_u32 pf_put_scalar(pf_channel channel, pf_u32 at, pf_scalar value) {
  return pf_put_number(channel, at, value.type, (pf_u32)value.bits, (pf_u32)(value.bits >> 32u));
}

PF_DETAIL_FUNCTION pf_u32 pf_put_axis(pf_channel channel, pf_u32 at, pf_i64 size) {
  return pf_put_pair(channel, at, (pf_u32)size, (pf_u32)((pf_u64)size >> 32u));
}

PF_DETAIL_FUNCTION pf_scalar pf_nothing(void) { return pf_make_scalar(PF_TYPE_NONE, 0u); }

PF_DETAIL_FUNCTION void pf_store_bits(pf_words words, pf_u32 i, pf_u64 bits) {
  pf_store(words, i, (pf_u32)bits);
  pf_store(words, i + 1u, (pf_u32)(bits >> 32u));
}

// Reports the few values of a helper check, which always fit. The last three may be nothing.
PF_DETAIL_FUNCTION bool pf_report_scalars(pf_channel channel, pf_site site, pf_scalar a,
                                          pf_scalar b, pf_scalar c, pf_scalar d) {
  if (!pf_site_reports(site)) return false;
  const pf_u32 slot = pf_reserve(channel, site);
  if (slot >= PF_DETAIL_UNWANTED) return false;
  pf_words values =
      PF_DETAIL_ROW(pf_words_of(channel), slot, PF_SLOT_WORDS) + PF_BODIES + PF_SLOT_VALUES;
  pf_store(values, 0u, PF_DETAIL_TYPES(a.type, b.type, c.type, d.type));
  pf_store_bits(values, 1u, a.bits);
  if (b.type != PF_TYPE_NONE) pf_store_bits(values, 3u, b.bits);
  if (c.type != PF_TYPE_NONE) pf_store_bits(values, 5u, c.bits);
  if (d.type != PF_TYPE_NONE) pf_store_bits(values, 7u, d.bits);
  pf_close(channel, site, slot);
  return false;
}

PF_DETAIL_FUNCTION bool pf_report_index(pf_channel channel, pf_site site, pf_scalar index,
                                        pf_scalar dim, pf_scalar size, pf_scalar position) {
  return position.type == PF_TYPE_NONE
             ? pf_report_scalars(channel, site, index, dim, size, position)
             : pf_report_scalars(channel, site, index, position, dim, size);
}

PF_DETAIL_FUNCTION bool pf_is_negative(pf_scalar integer) {
  return integer.type == PF_TYPE_SIGNED && (pf_i64)integer.bits < 0;
}

// What an index's bits must be below. It depends on the size alone, so a loop pays one comparison.
PF_DETAIL_FUNCTION pf_u64 pf_index_limit(pf_u32 index_type, pf_scalar size) {
  const pf_u64 sign_bit = (pf_u64)1u << 63u;
  // A mask makes a negative size 0. Given a conditional, GCC tests the sign again in each
  // iteration.
  if (size.type == PF_TYPE_SIGNED) return size.bits & ((size.bits >> 63u) - 1u);
  return index_type == PF_TYPE_SIGNED && size.bits > sign_bit ? sign_bit : size.bits;
}

PF_DETAIL_FUNCTION bool pf_index_fits(pf_scalar index, pf_scalar size) {
#ifdef PF_DETAIL_COMPARES_TWICE
  if (index.type == PF_TYPE_SIGNED && size.type == PF_TYPE_SIGNED) {
    return (pf_i64)index.bits >= 0 && (pf_i64)index.bits < (pf_i64)size.bits;
  }
#endif
  return index.bits < pf_index_limit(index.type, size);
}

PF_DETAIL_FUNCTION bool pf_check_index(pf_channel channel, pf_site site, pf_scalar index,
                                       pf_scalar dim, pf_scalar size, pf_scalar position) {
  if (PF_DETAIL_LIKELY(pf_index_fits(index, size))) return true;
  return pf_report_index(channel, site, index, dim, size, position);
}

PF_DETAIL_FUNCTION pf_i64 pf_safe_index(pf_channel channel, pf_site site, pf_scalar index,
                                        pf_scalar dim, pf_scalar size, pf_scalar position) {
  return pf_check_index(channel, site, index, dim, size, position) ? (pf_i64)index.bits : 0;
}

// The index counted from the front, or -1 once it is reported.
PF_DETAIL_FUNCTION pf_i64 pf_wrapped_index(pf_channel channel, pf_site site, pf_i64 index,
                                           pf_scalar dim, pf_scalar size, pf_scalar position) {
  const pf_u64 limit = pf_index_limit(PF_TYPE_SIGNED, size);
  const pf_u64 wrapped = (pf_u64)index + (index < 0 ? size.bits : 0u);
  if (PF_DETAIL_LIKELY(wrapped < limit)) return (pf_i64)wrapped;
  pf_report_index(channel, site, pf_make_scalar(PF_TYPE_SIGNED, (pf_u64)index), dim, size,
                  position);
  return -1;
}

// Floats are judged by their bits throughout: fast math lets a compiler assume that no comparison
// meets a NaN or an infinity. A float's rank is an integer that sorts as it does, with each NaN
// beyond an infinity.
PF_DETAIL_FUNCTION pf_i64 pf_infinity_rank(pf_u32 type) {
  return type == PF_TYPE_FLOAT32 ? (pf_i64)0x7F800000 : (pf_i64)((pf_u64)0x7FFu << 52u);
}

PF_DETAIL_FUNCTION pf_i64 pf_magnitude(pf_u32 type, pf_u64 bits) {
  return (pf_i64)(bits & (type == PF_TYPE_FLOAT32 ? (pf_u64)0x7FFFFFFFu : ~(pf_u64)0u >> 1u));
}

// The bits of `value` once it is converted to the float type `type`.
PF_DETAIL_FUNCTION pf_u64 pf_converted_bits(pf_scalar value, pf_u32 type) {
  const bool is_signed = value.type == PF_TYPE_SIGNED;
  if (value.type == type) return value.bits;
#if PF_DETAIL_HAS_DOUBLE
  if (value.type == PF_TYPE_FLOAT32) return pf_double_bits(pf_bits_float((pf_u32)value.bits));
  if (type == PF_TYPE_FLOAT64) {
    return pf_double_bits(is_signed ? (double)(pf_i64)value.bits : (double)value.bits);
  }
#endif
  return pf_float_bits(is_signed ? (float)(pf_i64)value.bits : (float)value.bits);
}

PF_DETAIL_FUNCTION pf_i64 pf_float_rank(pf_scalar value, pf_u32 type) {
  const pf_u64 bits = pf_converted_bits(value, type);
  const pf_i64 magnitude = pf_magnitude(type, bits);
  return (pf_u64)magnitude == bits ? magnitude : -magnitude;
}

PF_DETAIL_FUNCTION bool pf_floats_ascend(pf_scalar low, pf_scalar value, pf_scalar high,
                                         pf_u32 type) {
  const pf_i64 from = pf_float_rank(low, type);
  const pf_i64 to = pf_float_rank(high, type);
  if (from < -pf_infinity_rank(type) || to > pf_infinity_rank(type)) return false;
  // Floats from +0 up sort as their bits do, so the usual range takes one comparison a value.
  if (0 <= from && from <= to &&
      PF_DETAIL_LIKELY(pf_converted_bits(value, type) - (pf_u64)from <= (pf_u64)(to - from))) {
    return true;
  }
  const pf_i64 rank = pf_float_rank(value, type);
  return from <= rank && rank <= to;
}

PF_DETAIL_FUNCTION bool pf_integer_at_most(pf_scalar a, pf_scalar b) {
  return pf_is_negative(a) == pf_is_negative(b) ? a.bits <= b.bits : pf_is_negative(a);
}

PF_DETAIL_FUNCTION bool pf_any_is(pf_u32 type, pf_scalar a, pf_scalar b, pf_scalar c) {
  return a.type == type || b.type == type || c.type == type;
}

PF_DETAIL_FUNCTION bool pf_in_range(pf_scalar value, pf_scalar low, pf_scalar high) {
  if (pf_any_is(PF_TYPE_FLOAT64, value, low, high)) {
    return pf_floats_ascend(low, value, high, PF_TYPE_FLOAT64);
  }
  if (pf_any_is(PF_TYPE_FLOAT32, value, low, high)) {
    return pf_floats_ascend(low, value, high, PF_TYPE_FLOAT32);
  }
  return pf_integer_at_most(low, value) && pf_integer_at_most(value, high);
}

// A float that was compared with doubles is shown as one. Otherwise 0.1f, which is above 0.1, would
// read as "0.1 is outside the range [0, 0.1]".
PF_DETAIL_FUNCTION pf_scalar pf_as_compared(pf_scalar value, bool with_doubles) {
  if (!with_doubles || value.type != PF_TYPE_FLOAT32) return value;
  return pf_make_scalar(PF_TYPE_FLOAT64, pf_converted_bits(value, PF_TYPE_FLOAT64));
}

PF_DETAIL_FUNCTION bool pf_check_range(pf_channel channel, pf_site site, pf_scalar value,
                                       pf_scalar low, pf_scalar high) {
  if (PF_DETAIL_LIKELY(pf_in_range(value, low, high))) return true;
  const bool doubles = pf_any_is(PF_TYPE_FLOAT64, value, low, high);
  return pf_report_scalars(channel, site, pf_as_compared(value, doubles),
                           pf_as_compared(low, doubles), pf_as_compared(high, doubles),
                           pf_nothing());
}

PF_DETAIL_FUNCTION bool pf_check_finite(pf_channel channel, pf_site site, pf_scalar value) {
  if (value.type != PF_TYPE_FLOAT32 && value.type != PF_TYPE_FLOAT64) return true;
  if (PF_DETAIL_LIKELY(pf_magnitude(value.type, value.bits) < pf_infinity_rank(value.type)))
    return true;
  return pf_report_scalars(channel, site, value, pf_nothing(), pf_nothing(), pf_nothing());
}

PF_DETAIL_END_NAMESPACE

#if defined(__cplusplus) && defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

#endif
