// Has the double of CUDA's driver run the kernels, on both of its devices.
#include <cstdlib>

namespace {

[[maybe_unused]] const int runs = setenv("CUDA_DOUBLE_RUN_PTX", "1", 1);
[[maybe_unused]] const int all_visible = unsetenv("CUDA_VISIBLE_DEVICES");

}  // namespace
