// clang-format off
typedef struct { float x, y; float rest[2]; } Particle;
typedef struct __attribute__((packed)) { char tag; float4 value; } Packed;
typedef union { float real; int bits; uchar bytes[4]; } Word;
constant float weights[3] = {0.25f, 0.5f, 0.25f};

kernel void k(global float* out, global const float* in, global int* counts, constant int* table,
              local float* scratch, int which) {
  local float tile[4][4];
  float mine[3] = {1, 2, 3};
  const int i = get_global_id(0);
  float sum = in[60 + i + PAST];  // BAD read in
  sum += *(in + i - PAST);  // BAD read in
  sum += (60 + i + PAST)[in];  // BAD read in
  sum += table[12 + i + PAST];  // BAD read table
  sum += weights[i % 3 + PAST];  // BAD read weights
  sum += mine[i % 3 - PAST];  // BAD read mine
  sum += "abc"[i + PAST];  // BAD read a string literal
  sum += (&sum)[PAST];  // BAD read sum
  mine[2 + PAST] = sum;  // BAD write mine
  tile[3 + PAST][i] = sum;  // BAD write tile
  scratch[12 + i + PAST] = mine[2];  // BAD write scratch
  barrier(CLK_LOCAL_MEM_FENCE);
  sum += ((global const Particle*)in)[12 + i + PAST].y;  // BAD read in
  sum += ((global const Particle*)in + 15)->rest[1 + PAST];  // BAD read in
  const Particle whole = ((global const Particle*)in)[12 + i + PAST];  // BAD read in
  sum += ((global const uchar*)in)[252 + i + PAST];  // BAD read in
  sum += ((global const float4*)in)[12 + i + PAST].hi.y;  // BAD read in
  sum += ((global const float4*)in)[15][i + PAST];  // BAD read in
  sum += ((global const Packed*)((global const char*)in + 239 + PAST))->value.w;  // BAD read in
  sum += ((global const Word*)in)[63].bytes[i + PAST];  // BAD read in
  sum += in[table[i] + 60 + PAST];  // BAD read in
  ((global Particle*)out)[i - PAST] = whole;  // BAD write out
  ((global float4*)out)[4 + i + 8 * PAST + PAST].xz = (float2)(sum);  // BAD write out
  out[60 + i + PAST] += sum * in[i];  // BAD write out
  counts[12 + i + PAST]++;  // BAD write counts
  out[40 + i] = --counts[i - PAST] + tile[3][3 - i] * scratch[15 - i] + in[i];  // BAD write counts
}
