// The loads, stores and atomics that algorithm.h needs, in OpenCL C. Define PF_DETAIL_FUNCTION
// first.
#ifndef PLAINFAULT_KERNEL_OPENCL_WORDS_H
#define PLAINFAULT_KERNEL_OPENCL_WORDS_H

// Mesa's Rusticl aborts on a loop with a hint against unrolling.
#define PF_DETAIL_ROLLED_LOOP

typedef volatile __global uint* pf_words;

PF_DETAIL_FUNCTION uint pf_load(pf_words words, uint i) { return words[i]; }
PF_DETAIL_FUNCTION void pf_store(pf_words words, uint i, uint word) { words[i] = word; }
PF_DETAIL_FUNCTION uint pf_add(pf_words words, uint i, uint word) {
  return atomic_add(words + i, word);
}
PF_DETAIL_FUNCTION uint pf_raise(pf_words words, uint i, uint word) {
  return atomic_max(words + i, word);
}
PF_DETAIL_FUNCTION uint pf_fill(pf_words words, uint i, uint word) {
  return atomic_cmpxchg(words + i, 0u, word);
}

#endif
