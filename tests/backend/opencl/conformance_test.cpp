#include <map>

#include "backend/opencl/objects.hpp"
#include "conformance/backend.hpp"

namespace plainfault::conformance {
namespace {

using namespace opencl::test;
using opencl::Handle;

constexpr const char* dialect =
#include "dialect.h.text"
    "#line 1\n";

class OpenclDevice final : public Device {
 public:
  OpenclDevice(Build build, std::string options) {
    if (build == Build::fast_math) options += " -cl-fast-relaxed-math";
    if (build == Build::no_reporting) options += " -DPF_REPORTING=0";
    // Some drivers keep no builds of their own. These are never released, like their context.
    static std::map<std::string, cl_program> built;
    cl_program& known = built[options];
    if (known == nullptr) {
      known = opencl::build(stream_.context(), dialect + kernel_source(), "kernels.inc",
                            options + " -cl-std=CL1.2 -Werror")
                  .release();
    }
    program_ = known;
  }

  void launch(const LaunchInfo& info, const std::string& name, const Grid& grid,
              const Inputs& inputs) override {
    const auto kernel = make_kernel(program_, name.c_str());
    const auto ints = make_buffer(stream_.context(), inputs.ints);
    const auto floats = make_buffer(stream_.context(), inputs.floats);
    set_arguments(kernel.get(), ints.get(), floats.get(), result_.get());
    stream_.launch(info, kernel.get(), {grid.x, grid.y, grid.z},
                   grid.group != 0 ? opencl::Range(grid.group, 1, 1) : opencl::Range());
  }

  void synchronize() override { stream_.synchronize(); }
  FaultReport try_synchronize() override { return stream_.try_synchronize(); }
  std::vector<float> output() override {
    return read_buffer<float>(stream_.queue(), result_.get(), output_size);
  }

 private:
  opencl::Stream stream_{opencl::default_queue().get()};
  cl_program program_;
  Handle<cl_mem> result_ =
      make_buffer(stream_.context(), std::vector<float>(output_size, untouched));
};

std::unique_ptr<Device> make(Build build) { return std::make_unique<OpenclDevice>(build, ""); }

std::unique_ptr<Device> make_strict(Build build) {
  return std::make_unique<OpenclDevice>(build, "-DPF_STRICT_OPENCL=1");
}

unsigned device_lacks() {
  return ask_device<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) == 0 ? doubles : 0U;
}

INSTANTIATE_TEST_SUITE_P(Opencl, Conformance,
                         testing::Values(Backend{make, all, nullptr, device_lacks}));
INSTANTIATE_TEST_SUITE_P(StrictOpencl, Conformance,
                         testing::Values(Backend{make_strict, doubles | grids, nullptr,
                                                 device_lacks}));

}  // namespace
}  // namespace plainfault::conformance
