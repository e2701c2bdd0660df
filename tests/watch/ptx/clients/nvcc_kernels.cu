// Usage: nvcc_kernels CASE...
// Each case prints what its wait gave, and then what a second wait gave. One that is right also
// says whether its result is the host's, and gives a hash of its bits.
#include <cuda_pipeline.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#undef NDEBUG
#include <cassert>

constexpr int count = 256, side = 32, tile = 16;

struct View {
  int rows, columns;
  float* data;
};

__global__ void gather(const float* table, const long long* indices, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[indices[i]];  // line: gather
}

__global__ void fill(float* out, int first, float value) {
  out[first + static_cast<int>(threadIdx.x)] = value;  // line: fill
}

__global__ void histogram(const long long* indices, float* bins) {
  atomicAdd(&bins[indices[threadIdx.x]], 1.0F);  // line: histogram
}

__device__ __noinline__ void put(float* row, int column, float value) { row[column] = value; }

__global__ void transpose(View in, View out) {
  const int row = blockIdx.x, column = threadIdx.x;
  put(out.data + column * out.columns, row, in.data[row * in.columns + column]);
}

__global__ void clear_row(View view, int row) {
  view.data[row * view.columns + threadIdx.x] = 0;  // line: clear_row
}

__device__ float block_sum(float value, float* partial) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  value = 0;
  for (unsigned warp = 0; warp < blockDim.x / 32; ++warp) value += partial[warp];
  return value;
}

__global__ void softmax(const float* in, float* out) {
  __shared__ float partial[32];
  const float weight = expf(in[threadIdx.x]);
  out[threadIdx.x] = weight / block_sum(weight, partial);
}

__global__ void matmul(const float* a, const float* b, float* out, int size) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int k = 0; k < size; k += tile) {
    left[y][x] = a[row * size + k + x];
    right[y][x] = b[(k + y) * size + column];
    __syncthreads();
    for (int i = 0; i < tile; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  out[row * size + column] = sum;
}

__global__ void reverse(const float* in, float* out, int last) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = staged[last - static_cast<int>(threadIdx.x)];  // line: reverse
}

__global__ void stage(const float4* in, float4* out, int first) {
  __shared__ float4 staged[count / 4];
  __pipeline_memcpy_async(&staged[threadIdx.x], &in[first + threadIdx.x], 16);  // line: stage
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = staged[threadIdx.x];
}

__global__ void embed(const float* table, const long long* indices, float* out, int rows) {
  const long long row = indices[threadIdx.x];
  assert(row < rows);  // line: assert
  __syncthreads();
  out[threadIdx.x] = table[row];
}

__global__ void hand_over(float* out, int most) {
  assert(threadIdx.x < most);  // line: counted
  asm volatile("bar.sync 1, 64;");
  out[threadIdx.x] = 1;
}

__global__ void wrap(const char* rows, float* out, int row, int stride) {
  *out = rows[static_cast<int>(static_cast<unsigned>(row) * stride)];  // line: wrap
}

__device__ int calls;

__global__ void count_calls(float* out) { out[0] = static_cast<float>(++calls); }

__global__ void follow(float* const* rows) { rows[0][threadIdx.x] = 3; }

std::vector<float> values(int size = count) {
  std::vector<float> made(size);
  for (int i = 0; i < size; ++i) made[i] = static_cast<float>(i * 37 % 101) / 64;
  return made;
}

/// The index at 70 and those at each 64 after it are `odd`.
std::vector<long long> indices(long long odd = 5) {
  std::vector<long long> made(count);
  for (int i = 0; i < count; ++i) made[i] = i >= 70 && i % 64 == 6 ? odd : i * 7 % count;
  return made;
}

void* allocate(std::size_t bytes) {
  void* made = nullptr;
  cudaMalloc(&made, bytes);  // line: allocate
  return made;
}

template <class Value>
Value* upload(const std::vector<Value>& from) {
  auto* made = static_cast<Value*>(allocate(from.size() * sizeof(Value)));
  cudaMemcpy(made, from.data(), from.size() * sizeof(Value), cudaMemcpyHostToDevice);
  return made;
}

float* zeros(int size = count) { return upload(std::vector<float>(size)); }

void wait() {
  for (int i = 0; i < 2; ++i) std::printf(" %d", cudaDeviceSynchronize());
  cudaGetLastError();
}

template <class Expected>
void compare(const float* result, int size, Expected expected) {
  wait();
  std::vector<float> got(size);
  bool right = cudaMemcpy(got.data(), result, size * 4, cudaMemcpyDeviceToHost) == cudaSuccess;
  unsigned hash = 0;
  for (int i = 0; i < size; ++i) {
    right &= std::fabs(got[i] - expected(i)) <= 1e-5 * std::fabs(expected(i));
    unsigned bits = 0;
    std::memcpy(&bits, &got[i], 4);
    hash = (hash << 7 | hash >> 25) * 31 + bits;
  }
  std::printf(" %s %08x", right ? "right" : "wrong", hash);
}

void run_gather(long long odd) {
  float *table = upload(values()), *out = zeros();
  gather<<<count / 64, 64>>>(table, upload(indices(odd)), out);  // line: launch_gather
  if (odd != 5) return wait();
  compare(out, count, [](int i) { return values()[indices()[i]]; });
}

void run_histogram(long long odd) {
  const std::vector<long long> all = indices(odd);
  float* bins = zeros();
  histogram<<<1, count>>>(upload(all), bins);  // line: launch_histogram
  compare(bins, count, [&](int i) { return std::count(all.begin(), all.end(), i) * 1.0; });
}

void run_transpose() {
  const std::vector<float> all = values(side * side);
  const View in = {side, side, upload(all)}, out = {side, side, zeros(side * side)};
  transpose<<<side, side>>>(in, out);
  compare(out.data, side * side, [&](int i) { return all[i % side * side + i / side]; });
}

/// The row after the last is in the padding of the allocation.
void run_short_view() {
  clear_row<<<1, 10>>>({3, 10, zeros(30)}, 3);  // line: launch_clear_row
  wait();
}

void run_softmax() {
  float* out = zeros();
  softmax<<<1, count>>>(upload(values()), out);
  double sum = 0;
  for (const double value : values()) sum += std::exp(value);
  compare(out, count, [&](int i) { return std::exp(values()[i]) / sum; });
}

void run_matmul() {
  const std::vector<float> all = values(side * side);
  float *in = upload(all), *out = zeros(side * side);
  matmul<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(in, in, out, side);
  compare(out, side * side, [&](int i) {
    double sum = 0;
    for (int k = 0; k < side; ++k) sum += all[i / side * side + k] * all[k * side + i % side];
    return sum;
  });
}

void run_reverse(int last) {
  float* out = zeros();
  reverse<<<1, count, count * 4>>>(upload(values()), out, last);  // line: launch_reverse
  if (last != count - 1) return wait();
  compare(out, count, [](int i) { return values()[count - 1 - i]; });
}

void run_stage(int first) {
  auto *out = reinterpret_cast<float4*>(zeros()), *in = reinterpret_cast<float4*>(upload(values()));
  stage<<<1, count / 4>>>(in, out, first);  // line: launch_stage
  if (first != 0) return wait();
  compare(&out->x, count, [](int i) { return values()[i]; });
}

void run_embed(long long odd) {
  float *table = upload(values()), *out = zeros();
  embed<<<1, count>>>(table, upload(indices(odd)), out, count);  // line: launch_embed
  compare(out, count,
          [&](int i) { return indices(odd)[i] < count ? values()[indices(odd)[i]] : 0; });
}

/// It writes the first element of another allocation, wherever that is.
void run_neighbour() {
  float *one = zeros(), *other = zeros();
  float *lower = std::min(one, other), *upper = std::max(one, other);
  fill<<<1, 1>>>(lower, static_cast<int>(upper - lower), 7);  // line: launch_neighbour
  compare(upper, count, [](int i) { return i == 0 ? 7.0 : 0.0; });
}

void run_graph(long long odd) {
  float *table = upload(values()), *out = zeros();
  long long* chosen = upload(indices());
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  gather<<<count / 64, 64, 0, stream>>>(table, chosen, out);  // line: capture
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (const long long each : {5LL, odd, 5LL}) {
    cudaMemcpy(chosen, indices(each).data(), count * 8, cudaMemcpyHostToDevice);
    cudaGraphLaunch(executable, stream);
    std::printf(" %d", cudaStreamSynchronize(stream));
  }
  compare(out, count, [](int i) { return values()[indices()[i]]; });
}

void run_counted() {
  hand_over<<<1, 64>>>(zeros(), 32);  // line: launch_counted
  wait();
}

void run_wrap() {
  float* out = zeros(1);
  auto* rows = static_cast<char*>(allocate(std::size_t{2049} << 20));
  wrap<<<1, 1>>>(rows, out, 1 << 16, (1 << 15) + 1);  // line: launch_wrap
  wait();
  cudaFree(rows);
}

void run_variable() {
  float* out = zeros(1);
  const int start = 40;
  void* address = nullptr;
  cudaGetSymbolAddress(&address, calls);
  cudaMemcpy(address, &start, sizeof start, cudaMemcpyHostToDevice);
  for (int i = 0; i < 2; ++i) count_calls<<<1, 1>>>(out);
  compare(out, 1, [](int) { return 42.0; });
}

void run_loaded_pointer() {
  float* out = zeros();
  follow<<<1, count>>>(upload(std::vector<float*>{out}));
  compare(out, count, [](int) { return 3.0; });
}

int main(int argc, char** argv) {
  constexpr long long far = 1LL << 38;
  const std::map<std::string, void (*)()> cases = {{"gather", [] { run_gather(5); }},
                                                   {"histogram", [] { run_histogram(5); }},
                                                   {"transpose", run_transpose},
                                                   {"softmax", run_softmax},
                                                   {"matmul", run_matmul},
                                                   {"reverse", [] { run_reverse(count - 1); }},
                                                   {"stage", [] { run_stage(0); }},
                                                   {"embed", [] { run_embed(5); }},
                                                   {"graph", [] { run_graph(5); }},
                                                   {"variable", run_variable},
                                                   {"loaded_pointer", run_loaded_pointer},
                                                   {"far_read", [] { run_gather(far); }},
                                                   {"far_atomic", [] { run_histogram(far); }},
                                                   {"far_copy", [] { run_stage(1 << 30); }},
                                                   {"far_replay", [] { run_graph(far); }},
                                                   {"short_view", run_short_view},
                                                   {"past_shared", [] { run_reverse(count + 1); }},
                                                   {"neighbour", run_neighbour},
                                                   {"wrap", run_wrap},
                                                   {"assert", [] { run_embed(far); }},
                                                   {"counted", run_counted}};
  for (int i = 1; i < argc; ++i) {
    std::printf("%s", argv[i]);
    cases.at(argv[i])();
    std::printf("\n");
  }
}
