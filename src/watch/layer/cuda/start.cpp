// How CUDA starts in a process, and how its contexts end.
#include <dlfcn.h>

#include <cerrno>

#include "watch/layer/cuda/allocations.hpp"
#include "watch/layer/cuda/checked/twins.hpp"
#include "watch/layer/cuda/handlers.hpp"
#include "watch/layer/cuda/pytorch.hpp"
#include "watch/layer/cuda/streams.hpp"

namespace plainfault::layers::cuda {
namespace {

using Stage = journal::CudaReached::Stage;

struct Progress {
  std::atomic<bool> is_known{false};
  std::atomic<bool> is_active{false};
  std::atomic<bool> is_used{false};
};

/// Whether the program has called any function of the front's.
std::atomic<bool> front_was_called{false};

/// Zero if it is not in use. Retaining one that is changes nothing.
Handle primary_context(int device) {
  unsigned flags = 0;
  int active = 0;
  Handle context = 0;
  if (driver().cuDevicePrimaryCtxGetState(device, &flags, &active) != success || active == 0 ||
      driver().cuDevicePrimaryCtxRetain(&context, device) != success)
    return 0;
  driver().cuDevicePrimaryCtxRelease_v2(device);
  return context;
}

/// `end()` calls the driver, and `is_gone(result)` gives whether the context has ended.
template <class End, class IsGone>
Result end_context(const Call& call, Handle context, End end, IsGone is_gone) {
  if (context != 0) streams().look_for_loss(context);
  Result result = success;
  {
    const Waiting waiting(streams(), call.name);
    result = checked(call, end());
  }
  if (context != 0 && is_gone(result)) {
    collect_faults(true);
    TwinKernel::context_ended(context);
    streams().context_ended(context);
    forget_kernels();
    allocations_ended(context);
  }
  return result;
}

}  // namespace

bool is_active() noexcept {
  Progress& progress = per_process<Progress>();
  if (progress.is_known.load(std::memory_order_acquire)) return progress.is_active;
  front_was_called = true;
  progress.is_active = watched() && following().cuda;
  if (progress.is_active) Journal().write(journal::CudaReached{});
  progress.is_known = true;
  return progress.is_active;
}

void note_use() noexcept {
  std::atomic<bool>& is_used = per_process<Progress>().is_used;
  if (is_used.load(std::memory_order_relaxed) || is_used.exchange(true)) return;
  if_heap_allows([] {
    Journal journal;
    journal.write(journal::CudaReached{Stage::used, {}});
    if (checking().enabled && !checks_ptx())
      journal.write(journal::Gap{
          {}, "CUDA kernels are checked for out-of-bounds accesses only with --check-ptx"});
  });
}

Result init(const Call& call, unsigned flags) {
  const Result result = call(flags);
  if (result == success) return look_for_pytorch(), result;
  if_heap_allows([&] {
    journal::CudaReached event{Stage::failed_to_start, owned(call.code(result))};
    Journal().write(event);
  });
  return result;
}

Result destroy_context(const Call& call, Handle context) {
  return end_context(
      call, context, [&] { return call(context); },
      [](Result result) { return result == success; });
}

Result end_primary_context(const Call& call, int device) {
  return end_context(
      call, primary_context(device), [&] { return call(device); },
      [&](Result) { return primary_context(device) == 0; });
}

Result reset_primary_context(const Call& call, int device) {
  return end_context(
      call, primary_context(device), [&] { return call(device); },
      [](Result result) { return result == success; });
}

}  // namespace plainfault::layers::cuda

/// The driver calls this as it starts, in the library that CUDA_INJECTION64_PATH names.
extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  using namespace plainfault;
  if (layers::cuda::front_was_called) return 1;
  // NVIDIA's OpenCL starts the same driver, and is watched by its own layer.
  if (dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr) return 1;
  dlerror();
  if (!layers::watched() || !layers::following().cuda) return 1;
  layers::if_heap_allows([] {
    journal::Gap gap{{}, std::string("CUDA was not watched in \"") + program_invocation_short_name};
    gap.reason +=
        "\", which found the driver by another path. If a script sets LD_LIBRARY_PATH, put "
        "`plainfault run` after that. Otherwise have it load libcuda.so.1 by name, with no RPATH";
    layers::Journal().write(gap);
  });
  return 1;
}
