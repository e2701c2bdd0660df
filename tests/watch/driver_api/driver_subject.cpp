// Calls CUDA's driver as its arguments say, and prints each result. Its kernels are only names and
// parameters, so it needs the driver's double.
#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr const char* kernels = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry _Z6gatherPKfPKiPfi(.param .u64 a, .param .u64 b, .param .u64 c, .param .u32 d) { ret; }
.visible .entry plain(.param .u64 a, .param .u64 b, .param .u64 c, .param .u32 d) { ret; }
.visible .entry _ZN3net5applyINS_3AddILi2EEEEEvNS_4ViewET_(.param .align 8 .b8 a[24], .param .align 4 .b8 b[4]) { ret; }
)";

struct Arguments {
  CUdeviceptr a, b, c;
  int d;
};

std::vector<std::string> words;
std::size_t next_word = 0;
std::map<std::string, CUdeviceptr> named;
std::map<std::string, CUmemGenericAllocationHandle> physical;
std::map<std::string, CUstream> streams = {{"default", nullptr}, {"thread", CU_STREAM_PER_THREAD}};
CUstream stream = nullptr;
CUmodule module = nullptr;
CUgraphExec instance = nullptr;
CUgraph graph = nullptr;
CUdevice device = 0;
std::string kernel = "_Z6gatherPKfPKiPfi";
Arguments arguments{0, 0, 0, -7};

const std::string& word() { return words.at(next_word++); }
std::size_t number() { return std::stoull(word()); }
std::size_t mib() { return number() << 20; }

/// "x", "x+16" or a number.
CUdeviceptr pointer() {
  const std::string& text = word();
  if (std::isdigit(text[0]) != 0) return std::stoull(text);
  const std::size_t plus = text.find('+');
  return named[text.substr(0, plus)] + (plus != text.npos ? std::stoull(text.substr(plus)) : 0);
}

CUresult use_device(CUdevice ordinal) {
  CUcontext context = nullptr;
  cuDevicePrimaryCtxRetain(&context, device = ordinal);
  cuCtxSetCurrent(context);
  return cuModuleLoadData(&module, kernels);
}

CUfunction function() {
  static std::map<std::pair<CUmodule, std::string>, CUfunction> known;
  CUfunction& found = known[{module, kernel}];
  CUfunction asked = nullptr;
  if (cuModuleGetFunction(&asked, module, kernel.c_str()) == CUDA_SUCCESS) found = asked;
  return found;
}

CUresult allocate(const std::string& name, std::size_t bytes) {
  return cuMemAlloc(&named[name], bytes);  // line: allocate
}

CUresult launch(std::size_t count, bool dependent) {
  void* each[] = {&arguments.a, &arguments.b, &arguments.c, &arguments.d};
  CUlaunchAttribute overlap{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {}, {}};
  overlap.value.programmaticStreamSerializationAllowed = dependent ? 1 : 0;
  const CUlaunchConfig config = {4, 2, 1, 128, 1, 1, 0, stream, &overlap, 1};
  CUfunction chosen = function();
  CUresult result = CUDA_SUCCESS;
  while (count-- != 0) result = cuLaunchKernelEx(&config, chosen, each, nullptr);  // line: launch
  return result;
}

CUresult launch_packed() {
  std::size_t size = 28;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  CUfunction f = function();
  return cuLaunchKernel(f, 1, 1, 1, 32, 1, 1, 1024, stream, nullptr, extra);  // line: packed
}

CUresult create() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  CUmemGenericAllocationHandle& handle = physical[word()];
  return cuMemCreate(&handle, mib(), &properties, 0);  // line: create
}

CUresult map() {
  const std::string& name = word();
  const std::size_t bytes = mib();
  cuMemAddressReserve(&named[name], bytes, 0, 0, 0);
  return cuMemMap(named[name], bytes, 0, physical[name], 0);  // line: map
}

CUresult from_pool() {
  CUdeviceptr& address = named[word()];
  const std::size_t bytes = mib();
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, static_cast<int>(number())};
  CUmemoryPool pool = nullptr;
  cuMemPoolCreate(&pool, &properties);
  return cuMemAllocFromPoolAsync(&address, bytes, pool, stream);
}

/// As the allocators of XLA and ONNX Runtime do, whose first try is on a line of its own.
CUresult back_off() {
  const std::string& name = word();
  std::size_t bytes = mib();
  CUresult result = allocate(name, bytes);
  while (result != CUDA_SUCCESS) {
    bytes = (static_cast<std::size_t>(static_cast<float>(bytes) * 0.9F) + 255) / 256 * 256;
    result = allocate(name, bytes);
  }
  return result;
}

CUresult halve() {
  const std::string& name = word();
  CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
  for (std::size_t bytes = mib(); result != CUDA_SUCCESS; bytes /= 2)
    result = allocate(name, bytes);
  return result;
}

/// Queues work that is no launch, and asks about it once while it is unfinished.
CUresult ask_too_soon() {
  void* memory = nullptr;
  cuMemHostAlloc(&memory, 4, CU_MEMHOSTALLOC_DEVICEMAP);
  auto* flag = static_cast<std::uint32_t*>(memory);
  *flag = 0;
  cuStreamWaitValue32(stream, reinterpret_cast<CUdeviceptr>(flag), 1, CU_STREAM_WAIT_VALUE_EQ);
  const CUresult result = cuStreamQuery(stream);
  *flag = 1;
  return result;
}

/// As a data loader's workers are forked, and then import modules, while another thread uses CUDA.
CUresult fork_beside_thread() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  std::atomic<bool> is_done{false};
  std::thread other([&] {
    cuCtxSetCurrent(context);
    while (!is_done) cuStreamSynchronize(stream);
  });
  int status = 0;
  for (std::size_t left = number(); left != 0 && status == 0; --left) {
    if (fork() == 0) {
      alarm(10);
      _exit(dlopen("libresolv.so.2", RTLD_NOW) != nullptr ? 0 : 1);
    }
    wait(&status);
  }
  is_done = true;
  other.join();
  return status == 0 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CUresult load_library() {
  alarm(20);
  return dlopen(word().c_str(), RTLD_NOW) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_FILE_NOT_FOUND;
}

/// A kernel with no parameters, by any name.
CUresult launch_named() {
  const std::string& name = word();
  const std::string text = kernels + (".visible .entry " + name + "() { ret; }");
  CUmodule own = nullptr;
  CUfunction chosen = nullptr;
  cuModuleLoadData(&own, text.c_str());
  cuModuleGetFunction(&chosen, own, name.c_str());
  return cuLaunchKernel(chosen, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
}

CUresult set_node() {
  CUgraphNode node = nullptr;
  std::size_t count = 1;
  cuGraphGetNodes(graph, &node, &count);
  CUDA_KERNEL_NODE_PARAMS parameters{};
  cuGraphKernelNodeGetParams(node, &parameters);
  void* each[] = {&arguments.a, &arguments.b, &arguments.c, &arguments.d};
  parameters.kernelParams = each;
  return cuGraphExecKernelNodeSetParams(instance, node, &parameters);  // line: set
}

CUresult race() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  const std::size_t count = number();
  const auto work = [&](std::size_t sign) {
    cuCtxSetCurrent(context);
    CUfunction chosen = nullptr;
    cuModuleGetFunction(&chosen, module, sign == 0 ? "plain" : "_Z6gatherPKfPKiPfi");
    void* each[] = {&arguments.a, &arguments.b, &arguments.c, &arguments.d};
    for (std::size_t left = count; left != 0; --left)
      cuLaunchKernel(chosen, 1, 1, 1, 1, 1, 1, 0, stream, each, nullptr);
  };
  std::thread other(work, 0);
  work(1);
  other.join();
  return CUDA_SUCCESS;
}

template <class Call>
std::function<CUresult()> taking(Call call) {
  return [=] {
    CUdeviceptr& address = named[word()];
    return call(&address, mib());
  };
}

std::map<std::string, std::function<CUresult()>> memory_steps() {
  static std::vector<char> host(1 << 20);
  return {
      {"allocate",
       [] {
         const std::string& name = word();
         return allocate(name, mib());
       }},
      {"other", taking([](CUdeviceptr* to, std::size_t size) {
         return cuMemAlloc(to, size);  // line: other
       })},
      {"pitched", taking([](CUdeviceptr* to, std::size_t size) {
         std::size_t pitch = 0;
         return cuMemAllocPitch(to, &pitch, 1000, size / 1024, 4);
       })},
      {"managed", taking([](CUdeviceptr* to, std::size_t size) {
         return cuMemAllocManaged(to, size, CU_MEM_ATTACH_GLOBAL);
       })},
      {"pinned", taking([](CUdeviceptr* to, std::size_t size) {
         return cuMemHostAlloc(reinterpret_cast<void**>(to), size, 0);
       })},
      {"ordered",
       taking([](CUdeviceptr* to, std::size_t size) { return cuMemAllocAsync(to, size, stream); })},
      {"register", [] { return cuMemHostRegister(host.data(), host.size(), 0); }},
      {"unregister", [] { return cuMemHostUnregister(host.data()); }},
      {"pool", from_pool},
      {"back_off", back_off},
      {"halve", halve},
      {"create", create},
      {"map", map},
      {"release", [] { return cuMemRelease(physical[word()]); }},
      {"unmap",
       [] {
         const CUdeviceptr address = pointer();
         return cuMemUnmap(address, mib());  // line: unmap
       }},
      {"free", [] { return cuMemFree(pointer()); }},  // line: free
      {"free_ordered", [] { return cuMemFreeAsync(pointer(), stream); }},
      {"info",
       [] {
         std::size_t free = 0;
         std::size_t total = 0;
         const CUresult result = cuMemGetInfo(&free, &total);
         std::printf("%zu of %zu\n", free >> 20, total >> 20);
         return result;
       }},
  };
}

std::map<std::string, std::function<CUresult()>> work_steps() {
  return {
      {"kernel", [] { return kernel = word(), CUDA_SUCCESS; }},
      {"arguments",
       [] {
         return arguments = {pointer(), pointer(), pointer(), -7}, CUDA_SUCCESS;
       }},
      {"launch", [] { return launch(number(), false); }},
      {"dependent", [] { return launch(number(), true); }},
      {"packed", launch_packed},
      {"race", race},
      {"named", launch_named},
      {"ask_too_soon", ask_too_soon},
      {"sleep", [] { return usleep(1000 * number()), CUDA_SUCCESS; }},
      {"forks", fork_beside_thread},
      {"load", load_library},
      {"refused",
       [] { return cuLaunchKernel(function(), 0, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr); }},
      {"set", [] { return cuMemsetD8Async(pointer(), 0, 16, stream); }},
      {"stream",
       [] {
         const auto [known, is_new] = streams.try_emplace(word());
         if (is_new) cuStreamCreate(&known->second, CU_STREAM_NON_BLOCKING);
         return stream = known->second, CUDA_SUCCESS;
       }},
      {"destroy", [] { return cuStreamDestroy(streams.extract(word()).mapped()); }},
      {"capture", [] { return cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }},
      {"end", [] { return cuStreamEndCapture(stream, &graph); }},
      {"instantiate", [] { return cuGraphInstantiate(&instance, graph, 0); }},
      {"update",
       [] {
         CUgraphExecUpdateResultInfo info{};
         return cuGraphExecUpdate(instance, graph, &info);
       }},
      {"set_node", set_node},
      {"replay", [] { return cuGraphLaunch(instance, stream); }},  // line: replay
      {"wait", [] { return cuStreamSynchronize(stream); }},        // line: wait
      {"wait_all", [] { return cuCtxSynchronize(); }},             // line: wait_all
      {"poll",
       [] {
         CUresult result = CUDA_ERROR_NOT_READY;
         for (; result == CUDA_ERROR_NOT_READY; usleep(1000)) result = cuStreamQuery(stream);
         return result;
       }},
      {"device", [] { return use_device(static_cast<CUdevice>(number())); }},
      {"reset",
       [] {
         cuDevicePrimaryCtxReset(device);
         stream = nullptr;
         return use_device(device);
       }},
      {"release_context", [] { return cuDevicePrimaryCtxRelease(device); }},
      {"abort", []() -> CUresult { std::abort(); }},
      {"fork",
       [] {
         if (fork() == 0) _exit(allocate("child", 1));
         int status = 0;
         wait(&status);
         return static_cast<CUresult>(WEXITSTATUS(status));
       }},
  };
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  words.assign(argv + 1, argv + argc);
  if (const CUresult result = cuInit(0)) return std::printf("init %d\n", result), 0;
  use_device(0);
  auto steps = memory_steps();
  steps.merge(work_steps());
  while (next_word < words.size()) {
    const std::string& name = word();
    const CUresult result = steps.at(name)();
    if (result != CUDA_SUCCESS) std::printf("%s %d\n", name.c_str(), result);
  }
}
