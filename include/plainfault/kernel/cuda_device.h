// The channel as a CUDA or HIP thread sees it. Part of cpp_channel.h.
#ifndef PLAINFAULT_KERNEL_CUDA_DEVICE_H
#define PLAINFAULT_KERNEL_CUDA_DEVICE_H

#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) || \
    defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
// On targets such as sm_90a a warp can give up registers. ptxas cannot fit a call into the few that
// are left, and a call also makes it serialize wgmma instructions.
#define PF_DETAIL_OUTER_FUNCTION PF_DETAIL_FUNCTION
#else
// A check's site holds two calls and the stores of its values. With -rdc=true, only a static
// function keeps within the registers of the kernels that call it. It is a template so that a file
// without checks draws no warning.
#define PF_DETAIL_OUTER_FUNCTION \
  template <int = 0>             \
  static PF_DETAIL_CALLED_FUNCTION
#endif
#define PF_DETAIL_COLD_FUNCTION PF_DETAIL_FUNCTION
// A byte a turn is the least code.
#define PF_DETAIL_TEXT_STEP 1u
#define PF_DETAIL_STORE_TEXT(words, byte, piece) \
  (reinterpret_cast<unsigned char*>(pf_global(words))[byte] = static_cast<unsigned char>(piece))
#define PF_DETAIL_ROW pf_row
#define PF_DETAIL_COMPARES_TWICE
// Otherwise nvcc gives a loop a 64-bit counter for each address in it.
#define PF_DETAIL_OPAQUE pf_opaque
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

PF_DETAIL_FUNCTION pf_u32 pf_opaque(pf_u32 word) {
#if defined(__CUDACC__) && !defined(__clang__)
  asm("" : "+r"(word));
#endif
  return word;
}

// One multiply-add, which nvcc would otherwise take apart and repeat for each use.
PF_DETAIL_FUNCTION pf_words pf_row(pf_words words, pf_u32 row, pf_u32 width) {
  words += pf_u64{row} * width;
#if defined(__CUDACC__) && !defined(__clang__)
  asm("" : "+l"(words));
#endif
  return pf_global(words);
}

PF_DETAIL_FUNCTION pf_u32 pf_load(pf_words words, pf_u32 i) {
  return static_cast<volatile pf_u32*>(pf_global(words))[i];
}

PF_DETAIL_FUNCTION void pf_store(pf_words words, pf_u32 i, pf_u32 word) {
  pf_global(words)[i] = word;
}

PF_DETAIL_FUNCTION pf_u32 pf_add(pf_words words, pf_u32 i, pf_u32 word) {
  return atomicAdd(pf_global(words) + i, word);
}

PF_DETAIL_FUNCTION pf_u32 pf_raise(pf_words words, pf_u32 i, pf_u32 word) {
  return atomicMax(pf_global(words) + i, word);
}

PF_DETAIL_FUNCTION pf_u32 pf_fill(pf_words words, pf_u32 i, pf_u32 word) {
  return atomicCAS(pf_global(words) + i, 0u, word);
}

PF_DETAIL_FUNCTION pf_words pf_words_of(pf_channel channel) {
  return static_cast<pf_words>(channel.bytes);
}

PF_DETAIL_FUNCTION pf_u64 pf_thread_x() {
  pf_u64 x = pf_u64{blockIdx.x} * blockDim.x + threadIdx.x;
#if defined(__CUDACC__) && !defined(__clang__)
  // Otherwise nvcc works out each half by itself.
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
  // Each step is one multiply-add of 32 bits.
  const pf_u64 row = pf_u64{pf_thread_z()} * (gridDim.y * blockDim.y) + pf_thread_y();
  const pf_u64 block = pf_u64{pf_opaque(static_cast<pf_u32>(row))} * gridDim.x + blockIdx.x;
  const pf_u64 order = pf_u64{pf_opaque(static_cast<pf_u32>(block))} * blockDim.x + threadIdx.x;
  const auto low = static_cast<pf_u32>(order);
  return (row | block | order) >> 32 != 0 || low > PF_LAST_ORDER ? PF_LAST_ORDER : low;
}

template <class To, class From>
PF_DETAIL_FUNCTION To pf_bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

PF_DETAIL_END_NAMESPACE

#endif
