// clang-format off
float first(global const float* values, int which);
float first(global const float* values, int which) {
  return values[-PAST];  // BAD read in
}
global float* pick(global float* a, global float* b, bool second) { return second ? b : a; }
global float* nothing(void) { return 0; }
void fill(float* to, int count, int which) {
  while (count--) *(to++ + PAST) = count;  // BAD write few
}
kernel void inner(global float* to, int which) {
  to[-8 - PAST] += 0;  // BAD write out
}

kernel void k(global float* out, global const float* in, global int* counts, constant int* table,
              local float* scratch, int which) {
  const int i = get_global_id(0);
  float few[3];
  float sum = first(in, which);
  fill(few, 3, which);
  if (i == 0) inner(out + 8, which);
  global const float* p = out;
  p = in + 64;
  sum += p[-1 + PAST];  // BAD read in
  p = i < 2 ? in : out + 32;
  sum += p[i < 2 ? 63 + PAST : 0];  // BAD read in
  global const float *q = &in[10], *r = q;
  r -= 9;
  sum += *(--r - PAST);  // BAD read in
  global const float* one_based = in - 1;
  sum += one_based[64 + PAST];  // BAD read in
  sum += *(global const float*)(((size_t)in + 252 + 4 * PAST + 3) & ~(size_t)3);  // BAD read in
  sum += (sum++, in)[63 + PAST];  // BAD read in
  global float* maybe = which < 0 ? nothing() : out + 20;
  pick((global float*)counts, out, true)[60 + i + PAST] = sum + few[1];  // BAD write out
  maybe = i > 9 ? NULL : maybe;
  maybe = PAST ? 0 : maybe; maybe[i] = sum;  // BAD write
}
