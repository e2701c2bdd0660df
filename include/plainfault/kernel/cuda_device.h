// The channel as a CUDA or HIP thread sees it. Part of cpp_channel.h.
#ifndef PLAINFAULT_KERNEL_CUDA_DEVICE_H
#define PLAINFAULT_KERNEL_CUDA_DEVICE_H

// A check's site then holds a call and the stores of its values, and nothing more.
#define PF_DETAIL_CLAIM_FUNCTION PF_DETAIL_COLD_FUNCTION
#define PF_DETAIL_SMALL_CLAIM
#define PF_DETAIL_ROLLED_LOOP _Pragma("unroll 1")
// A volatile load goes past the multiprocessor's cache, so every warp of a kernel that opens with
// PF_EARLIER_FAULT would queue for one line of the shared cache.
#define PF_DETAIL_LOAD_CACHED(words, i) pf_global(words)[i]

PF_DETAIL_BEGIN_NAMESPACE

using pf_words = pf_u32*;

// Told nothing, nvcc makes each atomic test whether its address is in shared or local memory.
PF_DETAIL_FUNCTION pf_words pf_global(pf_words words) {
#if defined(__CUDACC__) && !defined(__clang__)
  __builtin_assume(__isGlobal(words));
#endif
  return words;
}

PF_DETAIL_FUNCTION pf_u32 pf_load(pf_words words, pf_u32 i) {
  return static_cast<volatile pf_u32*>(pf_global(words))[i];
}

PF_DETAIL_FUNCTION void pf_store(pf_words words, pf_u32 i, pf_u32 word) {
  pf_global(words)[i] = word;
}

PF_DETAIL_FUNCTION pf_u32 pf_increment(pf_words words, pf_u32 i) {
  return atomicAdd(pf_global(words) + i, 1u);
}

PF_DETAIL_FUNCTION pf_u32 pf_raise(pf_words words, pf_u32 i, pf_u32 word) {
  return atomicMax(pf_global(words) + i, word);
}

PF_DETAIL_FUNCTION pf_u32 pf_fill(pf_words words, pf_u32 i, pf_u32 word) {
  const pf_u32 old = atomicCAS(pf_global(words) + i, 0u, word);
  return old == 0u ? word : old;
}

PF_DETAIL_FUNCTION pf_words pf_words_of(pf_channel channel) {
  return static_cast<pf_words>(channel.bytes);
}

PF_DETAIL_FUNCTION pf_u64 pf_thread_x() {
  pf_u64 x = pf_u64{blockIdx.x} * blockDim.x + threadIdx.x;
#if defined(__CUDACC__) && !defined(__clang__)
  // Otherwise nvcc takes the sum apart to work out the order, and then builds it again.
  asm("" : "+l"(x));
#endif
  return x;
}

PF_DETAIL_FUNCTION pf_u32 pf_thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
PF_DETAIL_FUNCTION pf_u32 pf_thread_z() { return blockIdx.z * blockDim.z + threadIdx.z; }

PF_DETAIL_FUNCTION pf_u32 pf_thread_word(pf_channel /*channel*/, pf_u32 k) {
  if (k < 2u) return static_cast<pf_u32>(pf_thread_x() >> (32u * k));
  return k == 2u ? pf_thread_y() : pf_thread_z();
}

PF_DETAIL_FUNCTION pf_u32 pf_thread_order(pf_channel /*channel*/) {
  const pf_u64 row = pf_u64{pf_thread_z()} * (gridDim.y * blockDim.y) + pf_thread_y();
  const pf_u64 order = row * (pf_u64{gridDim.x} * blockDim.x) + pf_thread_x();
  return static_cast<pf_u32>(order < PF_LAST_ORDER ? order : PF_LAST_ORDER);
}

template <class To, class From>
PF_DETAIL_FUNCTION To pf_bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

PF_DETAIL_END_NAMESPACE

#endif
