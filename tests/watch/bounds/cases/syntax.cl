// clang-format off
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#ifndef M_PI_F
#error The driver defines this.
#endif
#if __OPENCL_C_VERSION__ >= 200
#define NEWER 1
#else
#define NEWER 0
#endif
#define STEPS 4
#define AT(m, r, c) (m)[(r) * 8 + (c)]
#define SWAP(a, b) do { __typeof__((a) + 0) t = (a); (a) = (b); (b) = t; } while (0)
#define DEFINE(type) \
  inline type __attribute__((overloadable)) get(global const type* p) { return *p; }
DEFINE(float)
DEFINE(int)
__attribute__((const)) static int square(int x) { return x * x; }
static float bump(global float* p) { return *p += 1; }
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;
float4 texel(read_only image2d_t image, sampler_t how, global int* at) { return read_imagef(image, how, vload2(0, at)); }
kernel void unused(read_only image2d_t image, global int* at) { at[at[2]] = texel(image, nearest, at).x; }
enum { LAST = 63 };
typedef struct { const int fixed; float parts[2]; } Odd;

__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void k(global float* out, global const float* in, global int* counts, constant int* table,
              local float* scratch, int which) {
  const int i = get_global_id(0);
  float sizes[sizeof(get(in)) + sizeof in[999]] = {NEWER, M_PI_F, FLT_MAX > 0};
  float sum = AT(in, 7, 4 + i + PAST) * SCALE + sizes[i];  // BAD read in
  sum += as_float(as_int(in[LAST + PAST]));  // BAD read in
  sum += as_int(in[1]) % 7 + as_uint(sum * in[2]) % 5 + as_uchar4(sum).y + as_int(which) + vec_step(in[99]);
  sum += ((global const float4*)in)[15 + PAST].xxww.w;  // BAD read in
  sum += ((float4)(in[TWICE(-PAST)])).w;  // BAD read in
  sum += ((float4)(1, (float2)(in[1], in[-PAST]), isnan(NAN))).z;  // BAD read in
  sum += ({ float t = in[square(8) - 1 + PAST]; t * t; });  // BAD read in
  const Odd odd = ((global const Odd*)(in + 1))[20 + PAST];  // BAD read in
  sum += (0 && get(counts)) + get(in) + odd.parts[1] + __func__[0];
#pragma unroll STEPS
  for (int j = 0; j < STEPS; ++j) sum += in[j] * in[j + 1] - in[60 + j + PAST];  // BAD read in
  _Pragma("unroll") for (int j = 0; j < 2; ++j) SWAP(out[i], out[4 + i]);
  out[8 + i] += sum * bump(out + 8 + i);
  out[12 + i] = out[16 + i] = sum > 0 ? in[0] : in[-1];
  if (i == 0) printf("%s %d\n", "text", table[3]);
}
