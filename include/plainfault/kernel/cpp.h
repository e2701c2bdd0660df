// Kernel checks in C++: sites, the types of values, and PF_CHECK itself.
#ifndef PLAINFAULT_KERNEL_CPP_H
#define PLAINFAULT_KERNEL_CPP_H

#include "cpp_channel.h"
#include "cpp_macros.h"
#include "site_text.h"

PF_DETAIL_BEGIN_NAMESPACE

using pf_text = const char*;

// The text's address is the site's identity.
struct pf_site {
  pf_text text;
  pf_text function;
  // A null text cannot say this: nvcc would compare the literal's address at run time.
  bool reports;
};

PF_DETAIL_FUNCTION bool pf_site_reports(pf_site site) { return site.reports; }
PF_DETAIL_FUNCTION pf_u64 pf_address(pf_site site) { return reinterpret_cast<pf_u64>(site.text); }
PF_DETAIL_FUNCTION pf_u32 pf_site_low(pf_site site) {
  return static_cast<pf_u32>(pf_address(site));
}
PF_DETAIL_FUNCTION pf_u32 pf_site_high(pf_site site) {
  return static_cast<pf_u32>(pf_address(site) >> 32);
}
PF_DETAIL_FUNCTION pf_text pf_site_text(pf_site site) { return site.text; }
PF_DETAIL_FUNCTION pf_text pf_site_function(pf_site site) { return site.function; }
PF_DETAIL_FUNCTION pf_u32 pf_text_byte(pf_text text, pf_u32 i) {
  return static_cast<unsigned char>(text[i]);
}

PF_DETAIL_FUNCTION pf_u32 pf_float_bits(float value) { return pf_bit_cast<pf_u32>(value); }
PF_DETAIL_FUNCTION pf_u64 pf_double_bits(double value) { return pf_bit_cast<pf_u64>(value); }
PF_DETAIL_FUNCTION float pf_bits_float(pf_u32 bits) { return pf_bit_cast<float>(bits); }

PF_DETAIL_END_NAMESPACE

#include "scalar.h"

PF_DETAIL_BEGIN_NAMESPACE

PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(long long value) {
  return pf_make_scalar(PF_TYPE_SIGNED, static_cast<pf_u64>(value));
}
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(unsigned long long value) {
  return pf_make_scalar(PF_TYPE_UNSIGNED, value);
}
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(int value) { return pf_scalar_of(value + 0LL); }
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(long value) { return pf_scalar_of(value + 0LL); }
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(unsigned value) { return pf_scalar_of(value + 0ULL); }
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(unsigned long value) {
  return pf_scalar_of(value + 0ULL);
}
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(bool value) {
  return pf_make_scalar(PF_TYPE_BOOL, value);
}
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(float value) {
  return pf_make_scalar(PF_TYPE_FLOAT32, pf_float_bits(value));
}
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(double value) {
  return pf_make_scalar(PF_TYPE_FLOAT64, pf_double_bits(value));
}
// The 16-bit floats of CUDA and HIP, whose headers may come later or never. The pointer to a member
// keeps out the built-in types, which convert to them.
#ifdef __HIP__
template <class T, int T::* = nullptr, class = char[sizeof(T) == 2 ? 1 : -1]>
PF_DETAIL_FUNCTION auto pf_scalar_of(const T& value)
    -> decltype(pf_scalar_of(static_cast<float>(value))) {
  return pf_scalar_of(static_cast<float>(value));
}
#else
template <class T, int T::* = nullptr>
PF_DETAIL_FUNCTION auto pf_scalar_of(const T& value)
    -> decltype(pf_scalar_of(__half2float(value))) {
  return pf_scalar_of(__half2float(value));
}
template <class T, int T::* = nullptr>
PF_DETAIL_FUNCTION auto pf_scalar_of(const T& value)
    -> decltype(pf_scalar_of(__bfloat162float(value))) {
  return pf_scalar_of(__bfloat162float(value));
}
#endif
// A pointer would otherwise be shown as "true".
PF_DETAIL_HOST_DEVICE pf_scalar pf_scalar_of(const volatile void* pointer) = delete;

template <class T>
PF_DETAIL_FUNCTION pf_scalar pf_integer_of(T index_or_size) {
  // `|` rejects a float.
  return pf_scalar_of(index_or_size | 0);
}

template <class Size>
struct pf_shape {
  const Size* sizes;
  pf_u32 axes;

  PF_DETAIL_FUNCTION pf_u32 rank() const { return axes; }
  PF_DETAIL_FUNCTION Size operator[](pf_u32 axis) const { return sizes[axis]; }
};

template <class Size, class Rank>
PF_DETAIL_FUNCTION pf_shape<Size> pf_shape_of(const Size* sizes, Rank rank) {
  return {sizes, rank > 0 ? static_cast<pf_u32>(rank) : 0};
}

template <class T>
PF_DETAIL_FUNCTION auto pf_put(pf_channel channel, pf_u32 at, const T& value)
    -> decltype(pf_scalar_of(value), pf_u32()) {
  return pf_put_scalar(channel, at, pf_scalar_of(value));
}

PF_DETAIL_FUNCTION pf_u32 pf_put(pf_channel channel, pf_u32 at, pf_text text) {
  return pf_put_string(channel, at, text != nullptr ? text : "(null)");
}

// Anything with rank() and [], such as PF_SHAPE or a ShapeView.
template <class T>
PF_DETAIL_FUNCTION auto pf_put(pf_channel channel, pf_u32 at, const T& shape)
    -> decltype(shape.rank(), pf_u32()) {
  const auto rank = static_cast<pf_u32>(shape.rank());
  if (!pf_shape_fits(at, rank)) return at | PF_SLOT_END;
  at = pf_put_rank(channel, at, rank);
  for (pf_u32 axis = 0; axis < pf_stored_axes(rank); ++axis) {
    at = pf_put_axis(channel, at, static_cast<pf_i64>(shape[axis]));
  }
  return at;
}

// The format comes again ahead of the values, so that a macro's `...` is never empty. Values are
// copies: a reference would keep the caller's variable in memory on the passing path.
template <int placeholders, class... Values>
PF_DETAIL_FUNCTION bool pf_report(pf_channel channel, pf_site site, pf_text /*format*/,
                                  Values... values) {
  static_assert(FormatMatches<placeholders, sizeof...(Values)>::value, "");
  static_assert(sizeof...(Values) <= PF_MAX_VALUES, "plainfault: a check shows at most 8 values");
  const pf_u32 slot = pf_reserve(channel, site);
  if (slot >= PF_DETAIL_UNWANTED) return false;
  pf_u32 at = pf_cursor(slot);
  const pf_u32 in_order[] = {at, at = pf_put(channel, at, values)...};
  static_cast<void>(in_order);
  pf_close(channel, site, slot);
  return false;
}

template <class Index>
PF_DETAIL_FUNCTION bool pf_wrap_index(pf_channel channel, pf_site site, Index& index, pf_scalar dim,
                                      pf_scalar size, pf_scalar position) {
  static_assert(sizeof(Index) == 8 && Index(-1) / 2 == 0,
                "plainfault: PF_WRAP_INDEX needs a signed 64-bit variable");
  const pf_i64 wrapped = pf_wrapped_index(channel, site, index, dim, size, position);
  if (wrapped < 0) return false;
  index = wrapped;
  return true;
}

PF_DETAIL_END_NAMESPACE

#if PF_REPORTING
#define PF_DETAIL_KERNEL_SITE(format) \
  (PF_DETAIL_CALL(pf_site){PF_DETAIL_SITE_TEXT(format), __func__, true})
#else
#define PF_DETAIL_KERNEL_SITE(format) (PF_DETAIL_CALL(pf_site){nullptr, nullptr, false})
#endif

#endif
