// The channel as a C++ kernel on the host's own threads sees it. Part of cpp_channel.h.
#ifndef PLAINFAULT_KERNEL_CPP_HOST_H
#define PLAINFAULT_KERNEL_CPP_HOST_H

#include <atomic>
#include <cstring>

#define PF_DETAIL_OUTER_FUNCTION PF_DETAIL_FUNCTION
#define PF_DETAIL_COLD_FUNCTION PF_DETAIL_CALLED_FUNCTION
#define PF_DETAIL_ROLLED_LOOP

PF_DETAIL_BEGIN_NAMESPACE

using pf_words = std::atomic<pf_u32>*;
static_assert(sizeof(std::atomic<pf_u32>) == sizeof(pf_u32), "an atomic word must be a plain word");

PF_DETAIL_FUNCTION pf_u32 pf_load(pf_words words, pf_u32 i) {
  return words[i].load(std::memory_order_relaxed);
}

PF_DETAIL_FUNCTION void pf_store(pf_words words, pf_u32 i, pf_u32 word) {
  words[i].store(word, std::memory_order_relaxed);
}

PF_DETAIL_FUNCTION pf_u32 pf_add(pf_words words, pf_u32 i, pf_u32 word) {
  return words[i].fetch_add(word, std::memory_order_relaxed);
}

PF_DETAIL_FUNCTION pf_u32 pf_raise(pf_words words, pf_u32 i, pf_u32 word) {
  pf_u32 old = pf_load(words, i);
  while (old < word && !words[i].compare_exchange_weak(old, word, std::memory_order_relaxed)) {
  }
  return old;
}

PF_DETAIL_FUNCTION pf_u32 pf_fill(pf_words words, pf_u32 i, pf_u32 word) {
  pf_u32 old = 0;
  words[i].compare_exchange_strong(old, word, std::memory_order_relaxed);
  return old;
}

PF_DETAIL_FUNCTION pf_words pf_words_of(pf_channel channel) {
  return static_cast<pf_words>(channel.bytes);
}

PF_DETAIL_FUNCTION pf_u32 pf_thread_word(pf_channel channel, pf_u32 k) {
  return k < 2 ? static_cast<pf_u32>(channel.thread >> (32 * k)) : 0;
}

PF_DETAIL_FUNCTION pf_u32 pf_thread_order(pf_channel channel) {
  return channel.thread < PF_LAST_ORDER ? static_cast<pf_u32>(channel.thread) : PF_LAST_ORDER;
}

template <class To, class From>
PF_DETAIL_FUNCTION To pf_bit_cast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

PF_DETAIL_END_NAMESPACE

#endif
