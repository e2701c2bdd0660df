#include <map>
#include <memory>

#include "backend/opencl/objects.hpp"
#include "kernels/workloads.hpp"
#include "support/opencl_device.hpp"

namespace plainfault::bench {
namespace {

using namespace opencl::test;
using opencl::Handle;

constexpr const char* dialect = R"(
#if CHECKED
#define CHANNEL , PF_CHANNEL(faults)
#else
#define CHANNEL
#endif
#define KERNEL(name)                                                                              \
  kernel void name(global float* result, global const float* floats, global const float* weights, \
                   global const long* ints, global const int* offsets, int size, int width CHANNEL)
#define ID ((long)get_global_id(0))
#define I64 long
)";

class Kernels {
 public:
  explicit Kernels(const Workload& w) : threads_(w.threads) {
    cl_context context = stream_.context();
    buffers_[0] = make_buffer(context, std::vector<float>(w.result_count));
    buffers_[1] = make_buffer(context, w.floats);
    buffers_[2] = make_buffer(context, w.weights);
    buffers_[3] = make_buffer(context, w.ints);
    buffers_[4] = make_buffer(context, w.offsets);
    for (const auto& [variant, options] : {std::pair(Variant::unchecked, "-DCHECKED=0"),
                                           {Variant::silent, "-DCHECKED=1 -DPF_REPORTING=0"},
                                           {Variant::checked, "-DCHECKED=1"}}) {
      const auto program =
          opencl::build(context, dialect + kernel_source(), "kernels.inc", options);
      kernels_[variant] = make_kernel(program.get(), w.kernel.c_str());
      set_arguments(kernels_[variant].get(), buffers_[0].get(), buffers_[1].get(),
                    buffers_[2].get(), buffers_[3].get(), buffers_[4].get(), w.size, w.width);
    }
  }

  // The unchecked kernel pays for nothing of the library's, not even a stream.
  void run(Variant variant) {
    cl_kernel kernel = kernels_.at(variant).get();
    const std::size_t group = 256;
    if (variant == Variant::unchecked) {
      for (int i = 0; i < launches_; ++i) {
        opencl::detail::require(clEnqueueNDRangeKernel(stream_.queue(), kernel, 1, nullptr,
                                                       &threads_, &group, 0, nullptr, nullptr),
                                "clEnqueueNDRangeKernel");
      }
      clFinish(stream_.queue());
    } else {
      for (int i = 0; i < launches_; ++i) stream_.launch("kernel", kernel, threads_, group);
      stream_.synchronize();
    }
  }

 private:
  std::size_t threads_;
  opencl::Stream stream_{opencl::default_queue().get()};
  int launches_ = is_gpu(device_of(stream_.queue())) ? gpu_launches : 1;
  Handle<cl_mem> buffers_[5];
  std::map<Variant, Handle<cl_kernel>> kernels_;
};

const bool registered = register_kernel_benchmarks("opencl", [](const Workload& workload) {
  return
      [kernels = std::make_shared<Kernels>(workload)](Variant variant) { kernels->run(variant); };
});

}  // namespace
}  // namespace plainfault::bench

int main(int argc, char** argv) {
  using namespace plainfault;
  const DeviceProfile device = opencl::profile(bench::device_of(opencl::default_queue().get()));
  benchmark::AddCustomContext("device", device.name + "; " + device.source);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
