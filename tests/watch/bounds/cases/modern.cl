// clang-format off
kernel void k(global float* out, global const float* in, global int* counts, constant int* table,
              local float* scratch, int which) {
  global atomic_int* cells = (global atomic_int*)counts;
  const memory_order order = memory_order_relaxed;
  atomic_fetch_add_explicit(cells + 15 + PAST, 2, order, memory_scope_work_group);  // BAD write counts
  atomic_store_explicit(cells - PAST, 7, order, memory_scope_work_group);  // BAD write counts
  out[0] = atomic_load_explicit(cells + 1 - 2 * PAST, order, memory_scope_work_group);  // BAD read counts
}
