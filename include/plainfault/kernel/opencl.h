// Kernel checks in OpenCL C: the types of values, and PF_CHECK itself.
#ifndef PLAINFAULT_KERNEL_OPENCL_H
#define PLAINFAULT_KERNEL_OPENCL_H

#include "opencl_channel.h"
#include "report_chain.h"
#include "scalar.h"
#include "site_text.h"

/// Declares the channel as two parameters: its buffer, and the launch's tag as a uint.
#define PF_CHANNEL(name) __global uint *name, uint name##_pf_tag
/// Passes the channel to a function that declares a PF_CHANNEL.
#define PF_PASS(name) name, name##_pf_tag

#define PF_DETAIL_CALL(name) name
#define PF_DETAIL_SITE_AGAIN(site) site
#define PF_DETAIL_CHANNEL_OF(name) pf_make_channel(name, name##_pf_tag)
#if PF_STRICT_OPENCL
// Plain OpenCL C has no constant expression for this.
#define PF_DETAIL_IS_SIGNED(value) 1
#else
#define PF_DETAIL_IS_SIGNED(value) ((__typeof__(value))-1 < 0)
#endif
// Fails to compile unless the variable can be assigned to, is signed and has 64 bits.
#define PF_DETAIL_INDEX_VARIABLE(index) \
  (&(index) + 0 * sizeof(char[sizeof(*&(index) = 0) == 8 && PF_DETAIL_IS_SIGNED(index) ? 1 : -1]))

// A hash of the line and the last 16 bytes of the file's name, which the compiler folds.
#define PF_DETAIL_SALT_1(salt, k)                                                        \
  (((salt) ^ (uchar)__FILE__[sizeof(__FILE__) > (k) ? sizeof(__FILE__) - 1 - (k) : 0]) * \
   0x01000193u)
#define PF_DETAIL_SALT_4(salt, k) \
  PF_DETAIL_SALT_1(               \
      PF_DETAIL_SALT_1(PF_DETAIL_SALT_1(PF_DETAIL_SALT_1(salt, k), (k) + 1), (k) + 2), (k) + 3)
#define PF_DETAIL_SALT \
  PF_DETAIL_SALT_4(    \
      PF_DETAIL_SALT_4(PF_DETAIL_SALT_4(PF_DETAIL_SALT_4((uint)__LINE__ << 8, 1), 5), 9), 13)

#if PF_REPORTING
#define PF_DETAIL_KERNEL_SITE(format) \
  pf_make_site(PF_DETAIL_SITE_TEXT(format), __func__, PF_DETAIL_SALT + sizeof(format))
#else
#define PF_DETAIL_KERNEL_SITE(format) pf_make_site(0, 0, 0)
#endif

PF_DETAIL_FUNCTION bool pf_wrap_index(pf_channel channel, pf_site site, __private long* index,
                                      pf_scalar dim, pf_scalar size, pf_scalar position) {
  const long wrapped = pf_wrapped_index(channel, site, *index, dim, size, position);
  if (wrapped < 0) return false;
  *index = wrapped;
  return true;
}

#if PF_STRICT_OPENCL

// These tell a type without evaluating the value: the conditional has the common type of its arms.
#define PF_DETAIL_IS_FLOAT(value) ((1 ? 1 : (value)) / 2 != 0)
#define PF_DETAIL_INTEGER_TYPE(value) ((1 ? -1 : (value)) < 0 ? PF_TYPE_SIGNED : PF_TYPE_UNSIGNED)

#if PF_DETAIL_HAS_DOUBLE
#define PF_DETAIL_FLOAT(value)                                                 \
  (sizeof(value) == 8 ? pf_make_scalar(PF_TYPE_FLOAT64, pf_double_bits(value)) \
                      : pf_make_scalar(PF_TYPE_FLOAT32, as_uint((float)(value))))
#else
#define PF_DETAIL_FLOAT(value) pf_make_scalar(PF_TYPE_FLOAT32, as_uint((float)(value)))
#endif
#define PF_DETAIL_SCALAR(value)                       \
  (PF_DETAIL_IS_FLOAT(value) ? PF_DETAIL_FLOAT(value) \
                             : pf_make_scalar(PF_DETAIL_INTEGER_TYPE(value), (ulong)(value)))
// `|` rejects a float.
#define PF_DETAIL_INTEGER(value) pf_make_scalar(PF_DETAIL_INTEGER_TYPE(value), (ulong)((value) | 0))
#define PF_DETAIL_PUT(faults, at, value) \
  pf_put_scalar(PF_DETAIL_CHANNEL_OF(faults), at, PF_DETAIL_SCALAR(value))

#else

#include "opencl_overloads.h"

// `+` rejects a pointer, which would otherwise be taken for a bool.
#define PF_DETAIL_SCALAR(value) pf_scalar_of(+(value))
#define PF_DETAIL_INTEGER(value) pf_scalar_of((value) | 0)
#define PF_DETAIL_PUT(faults, at, value) pf_put(PF_DETAIL_CHANNEL_OF(faults), at, value)

/// A value that is shown as a shape: `rank` ints, uints, longs or ulongs at `sizes`.
#define PF_SHAPE(sizes, rank) pf_shape_of(sizes, rank)

#endif

#if PF_VARIADIC_MACROS

#include "report_variadic.h"

#else

// The compiler's error then says what to write instead.
#define PF_CHECK (without_variadic_macros_write_PF_CHECK_0_to_PF_CHECK_8)
#define PF_REPORT (without_variadic_macros_write_PF_REPORT_0_to_PF_REPORT_8)

#endif

#endif
