// Kernel checks in Metal Shading Language: sites, the types of values, and PF_CHECK itself.
// Unlike C++, it has no double or long long, and each pointer or reference has an address space.
#ifndef PLAINFAULT_KERNEL_METAL_H
#define PLAINFAULT_KERNEL_METAL_H

#include "cpp_macros.h"
#include "metal_channel.h"
#include "site_text.h"

PF_DETAIL_BEGIN_NAMESPACE

using pf_text = const constant char*;

// A hash is the site's identity, since Metal does not promise that text has one lasting address.
// It is 0 if the site does not report.
struct pf_site {
  pf_text text;
  pf_text function;
  ulong hash;
};

// FNV-1a.
constexpr ulong pf_hash(pf_text text, ulong hash = 0xCBF29CE484222325ul) {
  for (uint i = 0u; text[i] != 0; ++i) hash = (hash ^ uchar(text[i])) * 0x100000001B3ul;
  return hash;
}

// As a template argument, the hash is sure to be worked out by the compiler.
template <ulong hash>
PF_DETAIL_FUNCTION pf_site pf_make_site(pf_text text, pf_text function) {
  return {text, function, hash};
}

PF_DETAIL_FUNCTION bool pf_site_reports(pf_site site) { return site.hash != 0ul; }
PF_DETAIL_FUNCTION uint pf_site_low(pf_site site) { return uint(site.hash); }
PF_DETAIL_FUNCTION uint pf_site_high(pf_site site) { return uint(site.hash >> 32u); }
PF_DETAIL_FUNCTION pf_text pf_site_text(pf_site site) { return site.text; }
PF_DETAIL_FUNCTION pf_text pf_site_function(pf_site site) { return site.function; }
PF_DETAIL_FUNCTION uint pf_text_byte(pf_text text, uint i) { return uchar(text[i]); }
PF_DETAIL_FUNCTION uint pf_float_bits(float value) { return as_type<uint>(value); }

PF_DETAIL_END_NAMESPACE

#include "scalar.h"

PF_DETAIL_BEGIN_NAMESPACE

PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(long value) {
  return pf_make_scalar(PF_TYPE_SIGNED, ulong(value));
}
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(ulong value) {
  return pf_make_scalar(PF_TYPE_UNSIGNED, value);
}
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(int value) { return pf_scalar_of(long(value)); }
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(uint value) { return pf_scalar_of(ulong(value)); }
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(float value) {
  return pf_make_scalar(PF_TYPE_FLOAT32, pf_float_bits(value));
}
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(half value) { return pf_scalar_of(float(value)); }
#ifdef __HAVE_BFLOAT__
PF_DETAIL_FUNCTION pf_scalar pf_scalar_of(bfloat value) { return pf_scalar_of(float(value)); }
#endif

// A plain overload for bool would also take a pointer, and show it as "true".
template <class T>
struct pf_only_bool {};
template <>
struct pf_only_bool<bool> {
  using scalar = pf_scalar;
};
template <class T>
PF_DETAIL_FUNCTION typename pf_only_bool<T>::scalar pf_scalar_of(T value) {
  return pf_make_scalar(PF_TYPE_BOOL, value ? 1u : 0u);
}

// `|` rejects a float.
template <class Integer>
PF_DETAIL_FUNCTION pf_scalar pf_integer_of(Integer value) {
  return pf_scalar_of(value | 0);
}

// The pointer's own type carries its address space.
template <class Pointer>
struct pf_shape {
  Pointer sizes;
  uint axes;
};

template <class Pointer, class Count>
PF_DETAIL_FUNCTION pf_shape<Pointer> pf_shape_of(Pointer sizes, Count axes) {
  return {sizes, axes > 0 ? uint(axes) : 0u};
}

template <class Number>
PF_DETAIL_FUNCTION auto pf_put(pf_channel channel, uint at, Number value)
    -> decltype(pf_put_scalar(channel, at, pf_scalar_of(value))) {
  return pf_put_scalar(channel, at, pf_scalar_of(value));
}

PF_DETAIL_FUNCTION uint pf_put(pf_channel channel, uint at, pf_text text) {
  return pf_put_string(channel, at, text);
}

template <class Pointer>
PF_DETAIL_FUNCTION uint pf_put(pf_channel channel, uint at, pf_shape<Pointer> shape) {
  if (!pf_shape_fits(at, shape.axes)) return at | PF_SLOT_END;
  at = pf_put_rank(channel, at, shape.axes);
  PF_DETAIL_ROLLED_LOOP
  for (uint axis = 0u; axis < pf_stored_axes(shape.axes); ++axis) {
    at = pf_put_axis(channel, at, long(shape.sizes[axis]));
  }
  return at;
}

PF_DETAIL_FUNCTION uint pf_put_each(pf_channel, uint at) { return at; }

template <class First, class... Rest>
PF_DETAIL_FUNCTION uint pf_put_each(pf_channel channel, uint at, First first, Rest... rest) {
  return pf_put_each(channel, pf_put(channel, at, first), rest...);
}

template <int placeholders, class... Values>
PF_DETAIL_FUNCTION bool pf_report(pf_channel channel, pf_site site, pf_text /*format*/,
                                  Values... values) {
  static_assert(FormatMatches<placeholders, sizeof...(Values)>::value, "");
  static_assert(sizeof...(Values) <= PF_MAX_VALUES, "plainfault: a check shows at most 8 values");
  const uint at = pf_claim(channel, site);
  return at != PF_DETAIL_NO_SLOT && pf_finish(channel, site, pf_put_each(channel, at, values...));
}

PF_DETAIL_FUNCTION bool pf_wrap_index(pf_channel channel, pf_site site, thread long& index,
                                      pf_scalar dim, pf_scalar size, pf_scalar position) {
  const long wrapped = pf_wrapped_index(channel, site, index, dim, size, position);
  if (wrapped >= 0) index = wrapped;
  return wrapped >= 0;
}

PF_DETAIL_END_NAMESPACE

// The hash covers the function too: all source that is compiled from a string has one file name.
#if PF_REPORTING
#define PF_DETAIL_KERNEL_SITE(format) PF_DETAIL_SITE_WITH(PF_DETAIL_SITE_TEXT(format))
#define PF_DETAIL_SITE_WITH(text)                                     \
  (::plainfault::detail::pf_make_site< ::plainfault::detail::pf_hash( \
       text, ::plainfault::detail::pf_hash(__func__))>(text, __func__))
#else
#define PF_DETAIL_KERNEL_SITE(format) (::plainfault::detail::pf_make_site<0ul>("", ""))
#endif

#endif
