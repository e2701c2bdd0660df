// Each of these can be proved safe from the launch's sizes, until it is not.
// clang-format off
int wrap(int i, int n) { return i < 0 ? i + n : i >= n ? i - n : i; }

kernel void k(global float* out, global const float* in, global int* counts, constant int* table,
              local float* scratch, int which) {
  const int i = get_global_id(0);
  float sum = 0;
  for (int j = 0; j < 64 + PAST; ++j) sum += in[j];  // BAD read in
  for (int j = 63; j >= 0 - PAST; j--) sum += in[j];  // BAD read in
  for (int j = 0; j < 64 + PAST; j += 4) sum += in[j + i];  // BAD read in
  for (uint j = 32; j > 0; j >>= 1) sum += in[2 * j - 1 + PAST];  // BAD read in
  for (int j = i; j < 64 + PAST; j += get_global_size(0)) sum += in[j];  // BAD read in
  for (int j = 0;; ++j) { if (j == 70 || j > 63 + PAST) break; sum += in[j]; }  // BAD read in
  for (int j = 0; j < 70; ++j) { if (j - PAST >= 64) continue; sum += in[j]; }  // BAD read in
  int n = 0;
  do sum += in[n]; while (++n < 64 + PAST);  // BAD read in
  n = 62;
  if (n++ < 63) sum += in[n + PAST];  // BAD read in
  n = 0;
  switch (i) { case 3: n = 63 + PAST; case 1: sum += in[n]; break; default: n = 99; }  // BAD read in
  if (!(i < 1 - PAST) && (i < 9 || n > 5)) sum += in[i - 1];  // BAD read in
  sum += in[(uchar)(i + 256) + 60 + PAST];  // BAD read in
  sum += in[(uint)i - 1u * PAST];  // BAD read in
  sum += in[(i - PAST) % 4];  // BAD read in
  sum += in[(table[i] * 21 & 63) + PAST];  // BAD read in
  sum += in[clamp(table[i] * 30, 0, 63 + PAST)];  // BAD read in
  sum += in[mad24(i, 21, PAST)];  // BAD read in
  sum += in[(i << 4 | 15) + PAST];  // BAD read in
  sum += in[get_group_id(0) * get_local_size(0) + get_local_id(0) + 60 + PAST];  // BAD read in
  sum += in[max(wrap(i - 1, 64), 0) + PAST];  // BAD read in
  const int early = 20 * i;
  if (i >= 1 - PAST) sum += in[early - 20];  // BAD read in
  int moving = i;
  const int stale = 20 * moving;
  moving = 3;
  if (moving > 2 && which == __LINE__) sum += in[stale - 20];  // BAD read in
  int aliased = 0;
  int* alias = &aliased;
  *alias = 63;
  if (which == __LINE__) sum += in[aliased + 1];  // BAD read in
  if (which == __LINE__ + 3) goto last;
  out[i] = sum;
  return;
  last: out[64] = sum;  // BAD write out
}
