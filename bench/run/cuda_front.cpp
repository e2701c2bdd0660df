// What the front adds to each call, over the driver's double. The program starts itself again under
// `plainfault run`, and there calls the front and the driver behind it by turns.
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "support/interleave.hpp"
#include "watch/journal/cuda_front.hpp"

namespace plainfault::bench {
namespace {

constexpr int calls = 500;

template <class Function>
Function* behind(Function*, const char* name) {
  return reinterpret_cast<Function*>(
      dlsym(dlopen(journal::cuda_driver_link, RTLD_LAZY | RTLD_NOLOAD), name));
}

CUfunction start() {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuModuleLoadData(
      &module,
      ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k(.param .u32 n, "
      ".param .u64 a, .param .u64 b, .param .align 8 .b8 c[200]) { ret; }");
  cuModuleGetFunction(&function, module, "k");
  return function;
}

/// Calls `work` from beneath `depth` more frames.
template <class Work>
[[gnu::noinline]] void beneath(std::int64_t depth, const Work& work) {
  depth == 0 ? work() : beneath(depth - 1, work);
  benchmark::ClobberMemory();
}

template <class Plain, class Watched>
void compare(benchmark::State& state, Plain plain, Watched watched) {
  const Comparison result = interleave(
      state, [&] { beneath(state.range(0), plain); }, [&] { beneath(state.range(0), watched); });
  state.counters["alone_ns"] = 1e9 * result.baseline / calls;
  state.counters["added_ns"] = 1e9 * result.baseline * (result.ratio - 1) / calls;
}

/// What is added includes the double's own work for each marker.
void launch(benchmark::State& state) {
  CUfunction function = start();
  char bytes[200] = {};
  void* arguments[] = {bytes, bytes, bytes, bytes};
  const auto with = [&](auto* call, auto* wait) {
    return [&, call, wait] {
      for (int left = calls; left != 0; --left) {
        if (call(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr) != 0) std::abort();
      }
      wait(nullptr);
    };
  };
  compare(state,
          with(behind(cuLaunchKernel, "cuLaunchKernel"),
               behind(cuStreamSynchronize, "cuStreamSynchronize")),
          with(cuLaunchKernel, cuStreamSynchronize));
}

/// Each call is an allocation and its free.
void allocate_and_free(benchmark::State& state) {
  start();
  const auto with = [](auto* allocate, auto* release) {
    return [=] {
      CUdeviceptr address = 0;
      for (int left = calls; left != 0; --left) {
        if (allocate(&address, 4096) != 0 || release(address) != 0) std::abort();
      }
    };
  };
  compare(state, with(behind(cuMemAlloc, "cuMemAlloc_v2"), behind(cuMemFree, "cuMemFree_v2")),
          with(cuMemAlloc, cuMemFree));
}

// The benchmark library's own frames are about ten more.
BENCHMARK(launch)->ArgName("frames")->Arg(0)->Arg(30)->Iterations(1001);
BENCHMARK(allocate_and_free)->ArgName("frames")->Arg(0)->Arg(30)->Iterations(1001);

}  // namespace
}  // namespace plainfault::bench

int main(int count, char** given) {
  if (std::getenv("PLAINFAULT_RUN") == nullptr) {
    std::vector<const char*> words = {PLAINFAULT, "run", "--quiet", "--no-bounds", "--"};
    words.insert(words.end(), given, given + count + 1);
    return execv(PLAINFAULT, const_cast<char**>(words.data()));
  }
  benchmark::Initialize(&count, given);
  benchmark::RunSpecifiedBenchmarks();
}
