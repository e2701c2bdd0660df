// What every rewritten program begins with. The first half gives the channel's algorithm its
// language. Sites are numbers here, and the host has their text.
#include "../../../include/plainfault/kernel/layout.h"

#if __OPENCL_C_VERSION__ >= 120
#define PFB_STATIC static
#else
#define PFB_STATIC
#endif

#define PF_DETAIL_BEGIN_NAMESPACE
#define PF_DETAIL_END_NAMESPACE
#define PF_DETAIL_FUNCTION PFB_STATIC __attribute__((always_inline))
// The rewriter defines PFB_COLD_LINKAGE, for the reason that linkage.hpp gives.
#define PF_DETAIL_COLD_FUNCTION PFB_COLD_LINKAGE __attribute__((noinline))
#define PF_DETAIL_OUTER_FUNCTION PF_DETAIL_FUNCTION
#define PF_DETAIL_LIKELY(condition) __builtin_expect((condition) != 0, 1)

#include "../../../include/plainfault/kernel/opencl_words.h"

typedef uint pf_u32;
// The site in the low word and the object in the high one.
typedef ulong pf_site;
typedef ulong pf_text;
typedef struct {
  pf_words words;
  uint tag;
  uint order;
  uint4 thread;
} pf_channel;

PF_DETAIL_FUNCTION pf_words pf_words_of(pf_channel channel) { return channel.words; }
PF_DETAIL_FUNCTION uint pf_tag(pf_channel channel) { return channel.tag; }
PF_DETAIL_FUNCTION uint pf_thread_order(pf_channel channel) { return channel.order; }
PF_DETAIL_FUNCTION uint pf_thread_word(pf_channel channel, uint k) { return channel.thread[k]; }
PF_DETAIL_FUNCTION uint pf_site_low(pf_site site) { return (uint)site; }
PF_DETAIL_FUNCTION uint pf_site_high(pf_site site) { return (uint)(site >> 32); }
PF_DETAIL_FUNCTION pf_text pf_site_text(pf_site site) { return site; }
PF_DETAIL_FUNCTION pf_text pf_site_function(pf_site site) { return site; }

// In place of a function's name, the site in 16 hexadecimal digits. All sites then share the text
// "0.0\037\037{} {} {}".
PF_DETAIL_FUNCTION uint pf_text_word(pf_text site, uint i) {
  if (i >= 4u) {
    i -= PF_TEXT_SITE;
    return i == 0u   ? 0x1F302E30u
           : i == 1u ? 0x207D7B1Fu
           : i == 2u ? 0x7B207D7Bu
           : i == 3u ? 0x7Du
                     : 0u;
  }
  const uint four = (uint)(site >> (48u - 16u * i));
  const uint digits =
      (four >> 12 & 15u) | (four & 0xF00u) | (four & 0xF0u) << 12 | (four & 15u) << 24;
  const uint letters = (digits + 0x06060606u) >> 4 & 0x01010101u;
  return digits + 0x30303030u + letters * ('a' - '0' - 10);
}
#define PF_DETAIL_TEXT_WORD pf_text_word

#include "../../../include/plainfault/kernel/algorithm.h"

// A GPU may give one byte different numbers as a local pointer and as a generic one.
// The version does not tell whether there are generic ones: PoCL takes 2.0 without them.
typedef __typeof__(__builtin_choose_expr(__builtin_types_compatible_p(void*, __private void*),
                                         (size_t)0, (const volatile void*)0)) pfb_generic;
#define PFB_GENERIC (pfb_generic)

// What a pointer came from. Every pointer in the program has one of these beside it.
typedef struct {
  ulong base;
  ulong size;
  uint id;
} pfb_object;

PF_DETAIL_FUNCTION pfb_object pfb_make(ulong base, ulong size, uint id) {
  const pfb_object object = {base, size, id};
  return object;
}

#define PFB_UNKNOWN pfb_make(0, ~0ul, 0)
#define PFB_NULL pfb_make(0, 0, 1)
#define PFB_SEVERAL 2u
#define PFB_LOST_POINTER 0u

// A pointer that is stored in a struct or an array cannot take its object along, since layouts must
// not change. Instead each object notes the lowest and highest of its pointers that were stored.
// The rewriter defines PFB_KEPT.
typedef struct {
  uint count;
  bool overflowed;
  struct {
    pfb_object object;
    ulong lowest;
    ulong highest;
  } entries[PFB_KEPT];
} pfb_kept;

// With PFB_PENDING above 0, a work-item keeps its faults and reports them as it ends, so that a
// check has no loop. A site has two entries, for two objects, by its number modulo their count.
typedef struct {
  pf_site site;
  ulong offset, bytes, size;
  uint count;
} pfb_pending;

typedef struct {
  __global uint* words;
  uint tag;
  __private pfb_kept* kept;
  __private pfb_pending* pending;
  // The object of the pointer that a function has just returned.
  pfb_object result;
} pfb_state;
typedef __private pfb_state* pfb_context;

// It takes no struct and asks for no work-item's id: PoCL would inline it into every check.
PF_DETAIL_COLD_FUNCTION void pfb_report(__global uint* words, uint tag, pf_site site, ulong offset,
                                        ulong bytes, ulong size, ulong order, ulong x, uint y,
                                        uint z) {
  const pf_channel channel = {words, tag, order < PF_LAST_ORDER ? (uint)order : PF_LAST_ORDER,
                              (uint4)((uint)x, (uint)(x >> 32), y, z)};
  // The host reads only this word unless it is set.
  if (pf_load(words, PF_STATUS_FAILED) == 0u) pf_store(words, PF_STATUS_FAILED, 1u);
  uint at = pf_claim(channel, site);
  if (at == PF_DETAIL_NO_SLOT) return;
  at = pf_put_number(channel, at, PF_TYPE_SIGNED, (uint)offset, (uint)(offset >> 32));
  at = pf_put_number(channel, at, PF_TYPE_UNSIGNED, (uint)bytes, (uint)(bytes >> 32));
  at = pf_put_number(channel, at, PF_TYPE_UNSIGNED, (uint)size, (uint)(size >> 32));
  pf_finish(channel, site, at);
}

PF_DETAIL_FUNCTION bool pfb_inside(pfb_object object, ulong address, ulong bytes) {
  if (bytes == 0) return address - object.base <= object.size;
  // Compilers see a saturating subtraction in this form, and leave one branch in a loop, not two.
  const ulong room = object.size > bytes - 1 ? object.size - (bytes - 1) : 0;
  return address - object.base < room;
}

// Narrow pointers wrap, as AMD's local ones do. The offset is then the one nearest to the object.
PF_DETAIL_FUNCTION ulong pfb_offset(pfb_object object, ulong address, uint pointer_size) {
  const ulong offset = address - object.base, middle = object.size / 2;
  return pointer_size == 4 ? middle + (ulong)(int)(offset - middle) : offset;
}

PF_DETAIL_FUNCTION void pfb_report_here(pfb_context context, pf_site site, ulong offset,
                                        ulong bytes, ulong size) {
  const ulong x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  const ulong row = (z - get_global_offset(2)) * get_global_size(1) + y - get_global_offset(1);
  pfb_report(context->words, context->tag, site, offset, bytes, size,
             row * get_global_size(0) + x - get_global_offset(0), x, (uint)y, (uint)z);
}

#if PFB_PENDING
PF_DETAIL_FUNCTION void pfb_fail(pfb_context context, pf_site site, ulong offset, ulong bytes,
                                 ulong size) {
  // If the loops have used up their turns, the report is cut short. This then shows that it was.
  pf_store(context->words, PF_STATUS_FAILED, 1u);
  __private pfb_pending* entry = context->pending + 2 * (uint)site % PFB_PENDING;
  if (entry->count != 0 && entry->site != site) ++entry;
  if (entry->count == 0) {
    const pfb_pending first = {site, offset, bytes, size, 1};
    *entry = first;
  } else if (entry->site == site) {
    entry->count = min(entry->count, PF_COUNT_CAP) + 1;
  } else {
    pf_raise(context->words, PF_STATUS_DROPPED, 1u);
  }
}

PF_DETAIL_FUNCTION void pfb_report_pending(pfb_context context) {
  for (uint i = 0; i < PFB_PENDING; ++i) {
    const pfb_pending entry = context->pending[i];
    if (entry.count == 0) continue;
    pfb_report_here(context, entry.site, entry.offset, entry.bytes, entry.size);
    // The rest are only counted: no thread is lower than the order that 0 stands for.
    pf_take_slot(context->words, context->tag, pf_key(context->tag, entry.site), entry.count - 1,
                 0u);
  }
}
#else
#define pfb_fail pfb_report_here
#endif

PF_DETAIL_FUNCTION bool pfb_check(pfb_context context, uint site, pfb_object object, ulong address,
                                  ulong bytes, uint pointer_size) {
  if (PF_DETAIL_LIKELY(pfb_inside(object, address, bytes))) return true;
  pfb_fail(context, (ulong)object.id << 32 | site, pfb_offset(object, address, pointer_size), bytes,
           object.size);
  return false;
}

// The two halves of placement() in exchange.hpp.
PF_DETAIL_FUNCTION pfb_object pfb_argument(ulong address, ulong size, ulong placement) {
  return pfb_make(address - (ulong)((long)placement >> 20), size, (uint)placement & 0xFFFFFu);
}
PF_DETAIL_FUNCTION ulong pfb_placement(pfb_object object, ulong address) {
  return (address - object.base) << 20 | object.id;
}

PF_DETAIL_FUNCTION bool pfb_leads_group(void) {
  return (get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0;
}

// The bytes from the first of `count` elements to the last. No object is as large as the cap.
PF_DETAIL_FUNCTION ulong pfb_span(ulong count, ulong stride, ulong size) {
  const ulong cap = 1ul << 48;
  if (mul_hi(count - 1, stride) != 0 || (count - 1) * stride >= cap) return cap;
  return ((count - 1) * stride + 1) * size;
}

PF_DETAIL_COLD_FUNCTION bool pfb_note(__private pfb_kept* kept, ulong base, ulong size, uint id,
                                      ulong address) {
  uint i = 0;
  while (i < kept->count &&
         (kept->entries[i].object.base != base || kept->entries[i].object.size != size ||
          kept->entries[i].object.id != id)) {
    ++i;
  }
  if (i == PFB_KEPT) return false;
  const bool is_new = i == kept->count;
  kept->count += is_new;
  kept->entries[i].object = pfb_make(base, size, id);
  if (is_new || address < kept->entries[i].lowest) kept->entries[i].lowest = address;
  if (is_new || address > kept->entries[i].highest) kept->entries[i].highest = address;
  return true;
}

PF_DETAIL_FUNCTION void pfb_keep(pfb_context context, pfb_object object, ulong address) {
  if (pfb_note(context->kept, object.base, object.size, object.id, address)) return;
  context->kept->overflowed = true;
  pfb_check(context, PFB_LOST_POINTER, PFB_NULL, 0, 1, 8);
}

// The true object is always among those that match. If several do, as with the end of one buffer
// and the start of the next, the pointer is given all of them: never a false report.
PF_DETAIL_FUNCTION pfb_object pfb_recall(pfb_context context, ulong address) {
  pfb_object found = address == 0 ? PFB_NULL : PFB_UNKNOWN;
  bool any = false;
  for (uint i = 0; i < context->kept->count; ++i) {
    if (address < context->kept->entries[i].lowest) continue;
    if (address > context->kept->entries[i].highest) continue;
    const pfb_object next = context->kept->entries[i].object;
    if (!any) {
      found = next;
    } else if (next.base != found.base || next.size != found.size) {
      const ulong base = min(next.base, found.base);
      found =
          pfb_make(base, max(next.base + next.size, found.base + found.size) - base, PFB_SEVERAL);
    }
    any = true;
  }
  // It was changed as an integer, so that its object is lost.
  if (!any && address != 0 && !context->kept->overflowed) {
    pfb_check(context, PFB_LOST_POINTER, pfb_make(0, 0, PFB_SEVERAL), 0, 1, 8);
  }
  return context->kept->overflowed ? PFB_UNKNOWN : found;
}
