// Usage: nvcc_client memory | wait | stream|streams|graph|dependent none|read|write|assert|freed
// Launch N of 100 has N blocks, and launch 37 has the fault.
#undef NDEBUG
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr std::size_t mib = 1 << 20;

namespace model {

__global__ void scale(const float* in, float* out, int length) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  assert(length > 0);
  out[threadIdx.x] = in[threadIdx.x] * 2;
}

__global__ void spin(unsigned milliseconds) {
  for (unsigned i = 0; i < milliseconds * 5; ++i) __nanosleep(200000);
}

}  // namespace model

// Says what the program got, and ends it at the first error.
void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("%s\n", cudaGetErrorName(status));
  std::exit(3);
}

void run_out_of_memory() {
  std::size_t free = 0, total = 0, pitch = 0;
  void *weights, *image, *scratch, *shared, *staging, *cache;
  check(cudaMemGetInfo(&free, &total));
  check(cudaMalloc(&weights, 256 * mib));               // line: weights
  check(cudaMallocPitch(&image, &pitch, 4000, 16384));  // line: image
  check(cudaMallocAsync(&scratch, 32 * mib, nullptr));  // line: scratch
  check(cudaMallocManaged(&shared, 16 * mib));          // line: shared
  check(cudaMallocHost(&staging, 8 * mib));             // line: staging
  check(cudaMalloc(&cache, total - 128 * mib));         // line: cache
}

void launch(unsigned blocks, cudaStream_t stream, bool dependent, float* in, float* out,
            int length) {
  if (!dependent) {
    model::scale<<<blocks, 32, 0, stream>>>(in, out, length);  // line: launch
    return;
  }
  cudaLaunchAttribute overlap = {};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {blocks, 32, 0, stream, &overlap, 1};
  cudaLaunchKernelEx(&config, model::scale, in, out, length);  // line: dependent
}

// It checks nothing until the end, as most programs do.
void launch_a_hundred(const std::string& mode, const std::string& fault) {
  float *in, *out, *gone;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams)
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&in, 4096));        // line: in
  check(cudaMalloc(&out, 4096));       // line: out
  check(cudaMalloc(&gone, 64 * mib));  // line: gone
  check(cudaFree(gone));               // line: free
  if (mode == "graph") check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  for (unsigned number = 1; number <= 100; ++number) {
    const std::string own = number == 37 ? fault : "none";
    float* from = own == "read" ? nullptr : own == "freed" ? gone + 8 * mib : in + 16;
    // Chains of four, so that launch 37 is the third of 35 to 38.
    const bool dependent = mode == "dependent" && number % 4 != 3;
    launch(number, streams[mode == "streams" && number % 2 == 0], dependent, from,  // line: loop
           own == "write" ? nullptr : out, own == "assert" ? 0 : 32);
  }
  if (mode == "graph") {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    std::size_t nodes = 0;
    check(cudaStreamEndCapture(streams[0], &graph));
    check(cudaGraphGetNodes(graph, nullptr, &nodes));
    std::printf("%zu nodes\n", nodes);
    check(cudaGraphInstantiate(&executable, graph));
    check(cudaGraphLaunch(executable, streams[0]));  // line: replay
  }
  check(cudaDeviceSynchronize());  // line: wait
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "memory") {
    run_out_of_memory();
  } else if (mode == "wait") {
    model::spin<<<1, 1>>>(4000);     // line: spin
    check(cudaDeviceSynchronize());  // line: long wait
  } else {
    launch_a_hundred(mode, argc > 2 ? argv[2] : "none");
  }
  std::printf("finished\n");
}
