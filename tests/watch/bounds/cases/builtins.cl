// clang-format off
kernel void k(global float* out, global const float* in, global int* counts, constant int* table,
              local float* scratch, int which) {
  const int i = get_global_id(0);
  float few[4] = {1, 2, 3, 4};
  event_t done = async_work_group_copy(scratch, in + 48 + PAST, 16, 0);  // BAD read in
  wait_group_events(1, &done);
  done = async_work_group_copy(scratch + 8, in, 8 + PAST, 0);  // BAD write scratch
  wait_group_events(1, &done);
  done = async_work_group_strided_copy(scratch, in, 4, 21 + PAST, 0);  // BAD read in
  wait_group_events(1, &done);
  done = async_work_group_strided_copy(out + 33 + PAST, scratch, 4, 10, 0);  // BAD write out
  wait_group_events(1, &done);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  prefetch(in + 1000, 4);
  float sum = vload2(28 + i + PAST, in).y;  // BAD read in
  sum += vload3(20, in + 1 + PAST).z;  // BAD read in
  sum += vload16(3, in + PAST).sf;  // BAD read in
  sum += vload4(0, few + PAST).x;  // BAD read few
  sum += vload8(1 + PAST, table).s7;  // BAD read table
  sum += isnan(vload_half(127 + PAST, (global const half*)in));  // BAD read in
  sum += isnan(vload_half4(31 + PAST, (global const half*)in).x);  // BAD read in
  sum += isnan(vloada_half3(31 + PAST, (global const half*)in).x);  // BAD read in
  sum += fract(sum, few + 3 + PAST);  // BAD write few
  sum += sincos(sum, &out[i - PAST]);  // BAD write out
  vstore4((float4)(sum), i, scratch + PAST);  // BAD write scratch
  vstore3((float3)(sum, 1, 2), i, out + 52 + PAST);  // BAD write out
  vstore_half_rte(sum, 16 + i - 17 * PAST, (global half*)out);  // BAD write out
  vstorea_half2((float2)(sum), 12 + i + 49 * PAST, (global half*)out);  // BAD write out
  atomic_add(&counts[15 + PAST], i);  // BAD write counts
  atomic_inc(counts - PAST);  // BAD write counts
  atom_max(counts + 14 + 2 * PAST, i);  // BAD write counts
  volatile global int* cell = counts + 13 + 3 * (which == __LINE__ + 2);
  int old = 0, seen;
  while ((seen = atomic_cmpxchg(cell, old, old + 1)) != old) old = seen;  // BAD write counts
}
