// Compile-time checking of a format, for the C++ dialects (C++14 and later).
#ifndef PLAINFAULT_KERNEL_PLACEHOLDERS_H
#define PLAINFAULT_KERNEL_PLACEHOLDERS_H

#if defined(__CUDACC__) || defined(__HIP__)
#define PF_DETAIL_HOST_DEVICE __host__ __device__
#else
#define PF_DETAIL_HOST_DEVICE
#endif

// The first of a macro's variadic arguments, which is a check's format.
#define PF_DETAIL_FIRST(...) PF_DETAIL_EXPAND(PF_DETAIL_FIRST_OF(__VA_ARGS__, unused))
#define PF_DETAIL_FIRST_OF(first, ...) first
#define PF_DETAIL_EXPAND(tokens) tokens

namespace plainfault {
namespace detail {

/// The number of `{}` in `format`, where `{{` and `}}` stand for braces; -1 for any other brace.
template <class Text>
PF_DETAIL_HOST_DEVICE constexpr int count_placeholders(Text format) {
  int count = 0;
  for (int i = 0; format[i] != 0; ++i) {
    if (format[i] == '{' && format[i + 1] == '}') {
      ++count;
      ++i;
    } else if (format[i] == '{' || format[i] == '}') {
      if (format[i + 1] != format[i]) return -1;
      ++i;
    }
  }
  return count;
}

/// Fails to compile unless a format with `placeholders` takes `values` values.
template <int placeholders, int values>
struct FormatMatches {
  static_assert(placeholders >= 0, "plainfault: a format takes only {}, {{ and }}");
  static_assert(placeholders < 0 || placeholders == values,
                "plainfault: the number of {} in the format differs from the number of values");
  // Not a static member, which in Metal would need an address space.
  enum : bool { value = true };
};

}  // namespace detail
}  // namespace plainfault

#endif
