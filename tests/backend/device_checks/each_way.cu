#include <plainfault/device_checks.hpp>

__global__ void each_way(int index, int* out) {
  long long wrapped = index;
  const int sizes[] = {2, index};
  // Not in the order of their lines, which is how a launch with a tag would list them.
  for (int turn = 0; turn < 2; ++turn) {
    if (turn == 1) PF_DEVICE_CHECK(index < 3, "{} does not fit {}", "the row", PF_SHAPE(sizes, 2));
    if (turn == 0 && index >= 3) PF_DEVICE_REPORT("no values");
  }
  out[0] = static_cast<int>(PF_DEVICE_SAFE_INDEX(index, 1, 3));
  out[1] = static_cast<int>(PF_DEVICE_SAFE_INDEX_AT(index, 2, 3, 20));
  out[2] = PF_DEVICE_CHECK_INDEX_AT(index, 3, 3, 30);
  out[3] = PF_DEVICE_WRAP_INDEX(wrapped, 4, 3);
  out[4] = PF_DEVICE_WRAP_INDEX_AT(wrapped, 5, 3, 50);
  out[5] = PF_DEVICE_CHECK_RANGE(index, 0, 2.5F);
  out[6] = PF_DEVICE_CHECK_FINITE(1.0F / static_cast<float>(index - 3));
}

void check_each_way(PF_DETAIL_GPU(Stream_t) stream, int first, int* out) {
  each_way<<<1, 1, 0, stream>>>(first, out);
}
