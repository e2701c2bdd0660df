// What checks cost on a GPU, beside assert and printf, and what a flood costs.
#include <plainfault/cuda.hpp>

#include <iostream>
#include <memory>
#include <vector>

#include "backend/cuda/status.hpp"
#include "cuda/variants.hpp"
#include "kernels/workloads.hpp"
#include "support/interleave.hpp"

namespace plainfault::bench {
namespace {

using cuda::detail::require;

class OnDevice {
 public:
  explicit OnDevice(const Workload& w)
      : grid_{static_cast<unsigned>(w.threads / 256), 256},
        width_(w.width),
        result_(upload(std::vector<float>(w.result_count))),
        floats_(upload(w.floats)),
        weights_(upload(w.weights)),
        ints_(upload(w.ints)),
        offsets_(upload(w.offsets)) {}

  FaultReport run_checked(CudaKernel kernel, int size, int launches = gpu_launches) {
    for (int i = 0; i < launches; ++i) {
      stream_.launch("kernel", [&](Channel faults) { return start(kernel, size, faults); });
    }
    return stream_.try_synchronize();
  }

  /// This pays for nothing of the library's, not even a stream.
  void run_bare(CudaKernel kernel, int size) {
    for (int i = 0; i < gpu_launches; ++i) require(start(kernel, size, {}), "cudaLaunchKernel");
    require(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
  }

 private:
  template <class T>
  cuda::Allocation upload(const std::vector<T>& values) {
    const std::size_t bytes = values.size() * sizeof(T);
    cuda::Allocation buffer = allocator_.allocate(Request::buffer("input", bytes));
    require(cudaMemcpy(buffer.data(), values.data(), bytes, cudaMemcpyHostToDevice), "cudaMemcpy");
    return buffer;
  }

  cudaError_t start(CudaKernel kernel, int size, Channel faults) {
    void* arrays[] = {result_.data(), floats_.data(), weights_.data(), ints_.data(),
                      offsets_.data()};
    void* arguments[] = {arrays,     arrays + 1, arrays + 2, arrays + 3,
                         arrays + 4, &size,      &width_,    &faults};
    return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid_.blocks, grid_.threads,
                            arguments, 0, stream_.get());
  }

  cuda::Allocator allocator_;
  cuda::Grid grid_;
  int width_;
  cuda::Allocation result_, floats_, weights_, ints_, offsets_;
  cuda::Stream stream_;
};

void compare(const std::string& name, CudaKernels (*kernels)()) {
  register_kernel_benchmarks(name, [kernels](const Workload& w) {
    return
        [device = std::make_shared<OnDevice>(w), size = w.size, ours = kernels == checked::kernels,
         measured = kernels().at(w.kernel), bare = unchecked::kernels().at(w.kernel),
         quiet = silent::kernels().at(w.kernel)](Variant variant) {
          if (variant != Variant::checked) {
            device->run_bare(variant == Variant::silent ? quiet : bare, size);
          } else if (ours) {
            throw_if_failed(device->run_checked(measured, size));
          } else {
            device->run_bare(measured, size);
          }
        };
  });
}

// A launch in which all of 16 million threads fail, over one in which none does.
void flood(benchmark::State& state) {
  Workload w;
  w.threads = w.result_count = 1 << 24;
  w.floats.resize(1 << 14);
  w.ints.resize(w.threads);
  for (std::size_t i = 0; i < w.threads; ++i) {
    w.ints[i] = static_cast<std::int64_t>(i * 7919 % w.floats.size());
  }
  OnDevice device(w);
  const CudaKernel gather = checked::kernels().at("gather");
  const auto run = [&](int size) {
    if (device.run_checked(gather, size, 1).ok() != (size != 0)) {
      state.SkipWithError("the result is wrong");
    }
  };
  interleave(
      state, [&] { run(1 << 14); }, [&] { run(0); });
}

}  // namespace
}  // namespace plainfault::bench

int main(int argc, char** argv) {
  using namespace plainfault::bench;
  try {
    benchmark::AddCustomContext("gpu", plainfault::cuda::profile(0).name);
  } catch (const plainfault::DriverError& error) {
    std::cout << "The CUDA benchmark is skipped: " << error.what() << '\n';
    return 0;
  }
  compare("cuda", checked::kernels);
  compare("cuda_assert", with_assert::kernels);
  compare("cuda_printf", with_printf::kernels);
  benchmark::RegisterBenchmark("cuda/flood/over_passing", flood)
      ->Iterations(51)
      ->Unit(benchmark::kMillisecond);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
