// The channel and a site as a GLSL compute shader sees them.
//
// GLSL has no strings, so a site's format travels as the argument of a debugPrintfEXT. The pass,
// `plainfault spirv`, takes that call out and gives the site its own pf_text_word. It finds these
// by name: pf_unknown_site, pf_text_word, pf_require_pass, pf_claim, pf_put, pf_finish and
// pf_group_size.
#ifndef PLAINFAULT_KERNEL_GLSL_CHANNEL_H
#define PLAINFAULT_KERNEL_GLSL_CHANNEL_H

#include "layout.h"

#define PF_DETAIL_BEGIN_NAMESPACE
#define PF_DETAIL_END_NAMESPACE
#define PF_DETAIL_FUNCTION
#define PF_DETAIL_COLD_FUNCTION
#define PF_DETAIL_OUTER_FUNCTION
#define PF_DETAIL_ROLLED_LOOP [[dont_unroll]]
#define PF_DETAIL_LIKELY(condition) (condition)

#define pf_u32 uint
#define pf_words uint
#define pf_channel uint
// A hash of the site's text.
#define pf_site uvec2
// Unused: a site has its own pf_text_word.
#define pf_text uint

// A buffer cannot be a parameter, so PF_CHANNEL defines these where it declares the buffer.
uint pf_load(uint words, uint i);
void pf_store(uint words, uint i, uint word);
uint pf_add(uint words, uint i, uint word);
uint pf_raise(uint words, uint i, uint word);
uint pf_fill(uint words, uint i, uint word);
uint pf_tag(uint channel);

// clang-format off
#if PF_REPORTING
/// Declares the shader's channel, at global scope. It is the storage buffer at `set_number` and
/// `binding_number`. `tag` is any expression that gives the launch's tag, such as a push constant.
#define PF_CHANNEL(name, set_number, binding_number, tag)                                          \
  layout(std430, set = set_number, binding = binding_number) coherent buffer PlainfaultChannel {   \
    uint pf_buffer[];                                                                              \
  };                                                                                               \
  uint pf_load(uint words, uint i) { return pf_buffer[words + i]; }                                \
  void pf_store(uint words, uint i, uint word) { pf_buffer[words + i] = word; }                    \
  uint pf_add(uint words, uint i, uint word) { return atomicAdd(pf_buffer[words + i], word); }     \
  uint pf_raise(uint words, uint i, uint word) { return atomicMax(pf_buffer[words + i], word); }   \
  uint pf_fill(uint words, uint i, uint word) {                                                    \
    return atomicCompSwap(pf_buffer[words + i], 0u, word);                                         \
  }                                                                                                \
  uint pf_tag(uint pf_unused) { return uint(tag); }                                                \
  const uint name = 0u
#else
// With no buffer, the shader needs no descriptor for it.
#define PF_CHANNEL(name, set_number, binding_number, tag) const uint name = 0u
uint pf_load(uint words, uint i) { return 0u; }
void pf_store(uint words, uint i, uint word) {}
uint pf_add(uint words, uint i, uint word) { return 0u; }
uint pf_raise(uint words, uint i, uint word) { return 0u; }
uint pf_fill(uint words, uint i, uint word) { return 0u; }
uint pf_tag(uint channel) { return 0u; }
#endif
// clang-format on

uint pf_words_of(uint channel) { return 0u; }

uint pf_thread_word(uint channel, uint k) {
  const uvec3 id = gl_GlobalInvocationID;
  return k == 0u ? id.x : k == 1u ? 0u : k == 2u ? id.y : id.z;
}

// The pass fills this in. gl_WorkGroupSize is wrong ahead of the shader's own local_size.
uvec3 pf_group_size() { return uvec3(1u); }

// a * b + c, or PF_LAST_ORDER if that is less.
uint pf_capped_order(uint a, uint b, uint c) {
  uint high, low, carry;
  umulExtended(a, b, high, low);
  low = uaddCarry(low, c, carry);
  return (high | carry) != 0u ? PF_LAST_ORDER : min(low, PF_LAST_ORDER);
}

uint pf_thread_order(uint channel) {
  const uvec3 id = gl_GlobalInvocationID;
  const uvec3 size = gl_NumWorkGroups * pf_group_size();
  return pf_capped_order(pf_capped_order(id.z, size.y, id.y), size.x, id.x);
}

uint pf_site_low(uvec2 site) { return site.x; }
uint pf_site_high(uvec2 site) { return site.y; }
uint pf_site_text(uvec2 site) { return 0u; }
uint pf_site_function(uvec2 site) { return 0u; }

// Until the pass has run, each site's text has no file, and the format
// "this shader has checks, but skipped the pass: run plainfault spirv on it".
uint pf_text_word(uint i) {
  const uint text[] = uint[](0x741F1F30u, 0x20736968u, 0x64616873u, 0x68207265u, 0x63207361u,
                             0x6B636568u, 0x62202C73u, 0x73207475u, 0x7070696Bu, 0x74206465u,
                             0x70206568u, 0x3A737361u, 0x6E757220u, 0x616C7020u, 0x61666E69u,
                             0x20746C75u, 0x72697073u, 0x6E6F2076u, 0x00746920u);
  return i - PF_TEXT_SITE < uint(text.length()) ? text[i - PF_TEXT_SITE] : 0u;
}

#define PF_DETAIL_TEXT_WORD(text, i) pf_text_word(i)

// Older lavapipe runs both sides of a branch, so a check that holds pays for each store that is
// written here. A helper check therefore holds back its words, and one store in a loop writes them.
#define PF_DETAIL_HELD_WORDS 9u
uint pf_held[PF_DETAIL_HELD_WORDS];
// Each report sets this before it ends. With -gV, glslang 12 crashes on an initializer here.
uint pf_held_count;

uint pf_slot_word(uint slot, uint i, uint x_low, uint x_high, uint y, uint z) {
  const uint k = i - PF_SLOT_THREAD;
  if (k >= 4u + pf_held_count) return pf_load(slot, i);
  uint word = k == 0u ? x_low : k == 1u ? x_high : k == 2u ? y : z;
  // Unrolled, the array stays in registers.
  [[unroll]] for (uint held = 0u; held < PF_DETAIL_HELD_WORDS; ++held) {
    if (held < pf_held_count && k == 4u + held) word = pf_held[held];
  }
  pf_store(slot, i, word);
  return word;
}
#define PF_DETAIL_SLOT_WORD pf_slot_word

#include "algorithm.h"

// The pass empties this. Without the pass, the first check to run says so, even one that holds.
void pf_require_pass() {
#if PF_REPORTING
  pf_held_count = 0u;
  pf_finish(0u, uvec2(0u), pf_claim(0u, uvec2(0u)));
#endif
}

uvec2 pf_unknown_site() {
  pf_require_pass();
  return uvec2(0u);
}

#undef PF_DETAIL_LIKELY
#define PF_DETAIL_LIKELY(condition) (pf_require_pass(), (condition))

#if PF_REPORTING
#define PF_DETAIL_KERNEL_SITE(format) (debugPrintfEXT(format, PF_MARK), pf_unknown_site())
#else
#define PF_DETAIL_KERNEL_SITE(format) uvec2(0u)
#endif

#endif
