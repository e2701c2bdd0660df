// How `plainfault run` sets up the layer: through these variables of the program's environment.
#pragma once

namespace plainfault::bounds {

inline constexpr char extension_name[] = "bounds";

/// The path of plainfault-rewriter. Kernels are checked only if this is set.
inline constexpr char rewriter_variable[] = "PLAINFAULT_BOUNDS_REWRITER";
inline constexpr char cache_variable[] = "PLAINFAULT_BOUNDS_CACHE";
inline constexpr char no_proofs_variable[] = "PLAINFAULT_BOUNDS_NO_PROOFS";
inline constexpr char fast_math_variable[] = "PLAINFAULT_BOUNDS_FAST_MATH";

/// Their values when the layer was loaded.
struct Settings {
  const char* rewriter = nullptr;
  const char* cache = nullptr;
  bool proofs = true;
  bool fast_math = false;
};

inline Settings settings;

}  // namespace plainfault::bounds
