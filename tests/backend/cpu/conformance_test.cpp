#include <plainfault/cpu.hpp>

#include "backend/cpu/kernels.hpp"
#include "conformance/backend.hpp"
#include "conformance/thread_group.hpp"

namespace plainfault::conformance {
namespace {

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(Kernels kernels) : kernels_(std::move(kernels)) {}

  void launch(const LaunchInfo& info, const std::string& name, const Grid& grid,
              const Inputs& inputs) override {
    auto run = [kernel = kernels_.at(name), copy = inputs, result = result_.data()](
                   std::size_t, Channel faults) {
      kernel(faults, copy.ints.data(), copy.floats.data(), result);
    };
    if (grid.group == 0) return stream_.launch(info, grid.x, std::move(run));
    stream_.launch(info, grid.x / grid.group,
                   [run, size = grid.group](std::size_t group, Channel faults) {
                     ThreadGroup::run(size, [&](std::size_t i) {
                       run(i, {faults.bytes, faults.tag, group * size + i});
                     });
                   });
  }

  void synchronize() override { stream_.synchronize(); }
  FaultReport try_synchronize() override { return stream_.try_synchronize(); }
  std::vector<float> output() override { return result_; }

 private:
  Kernels kernels_;
  std::vector<float> result_ = std::vector<float>(output_size, untouched);
  cpu::Stream stream_{4};
};

std::unique_ptr<Device> make(Build build) {
  return std::make_unique<CpuDevice>(build == Build::plain       ? plain_kernels()
                                     : build == Build::fast_math ? fast_math_kernels()
                                                                 : no_reporting_kernels());
}

INSTANTIATE_TEST_SUITE_P(Cpu, Conformance, testing::Values(Backend{make, all & ~grids}));

#ifndef _MSC_VER
std::unique_ptr<Device> make_c(Build build) {
  return std::make_unique<CpuDevice>(c_kernels(build));
}

INSTANTIATE_TEST_SUITE_P(CpuInC, Conformance, testing::Values(Backend{make_c, all & ~grids}));
#endif

}  // namespace
}  // namespace plainfault::conformance
