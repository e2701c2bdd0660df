// How the launcher and the layer stand in front of CUDA's driver.
//
// The front is an empty library with the driver's soname. It needs the layer and then the real
// driver, so the dynamic linker finds each function in the layer if it is there, and otherwise in
// the driver. The launcher links both names into a folder that it puts first on the library path.
#pragma once

namespace plainfault::journal {

inline constexpr char cuda_front_file[] = "libplainfault_cuda_front.so";

/// The name by which the front needs the real driver.
inline constexpr char cuda_driver_link[] = "libplainfault_cuda_driver.so";

}  // namespace plainfault::journal
