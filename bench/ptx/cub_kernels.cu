// Instantiates some of CUB's and Thrust's kernels, for corpus.py to check.
#include <thrust/device_ptr.h>
#include <thrust/gather.h>
#include <thrust/transform.h>

#include <cub/cub.cuh>

void use(void* scratch, std::size_t bytes, float* x, float* y, int* keys, int* more, int count) {
  cub::DeviceReduce::Sum(scratch, bytes, x, y, count);
  cub::DeviceScan::InclusiveSum(scratch, bytes, x, y, count);
  cub::DeviceSelect::Flagged(scratch, bytes, x, keys, y, more, count);
  cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, more, x, y, count);
  cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, y, count, keys, keys + 1);
  cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys, more, more, more, count);
  cub::DeviceHistogram::HistogramEven(scratch, bytes, x, keys, 65, 0.0F, 1.0F, count);
  const thrust::device_ptr<float> from(x), to(y);
  const thrust::device_ptr<int> map(keys);
  thrust::gather(map, map + count, from, to);
  thrust::transform(from, from + count, to, to, thrust::plus<float>());
}
