// How a thread reports a fault, written once in what C, C++ and GLSL have in common: no pointers
// and no casts. It uses only 32-bit relaxed atomics, and no thread ever waits for another.
//
// A report has three steps. The thread claims a slot, which it gets only if it is the lowest to
// have failed so far. It puts its values there. Then it seals the slot. Every GPU kernel with a
// check carries this code, so whatever the host can work out is left to the host.
//
// A language's file defines these, then includes this one:
//   PF_DETAIL_BEGIN_NAMESPACE, PF_DETAIL_END_NAMESPACE, PF_DETAIL_ROLLED_LOOP
//   PF_DETAIL_FUNCTION (inlined), PF_DETAIL_LIKELY(x)
//   PF_DETAIL_OUTER_FUNCTION, PF_DETAIL_COLD_FUNCTION   one of the two is called, if the language
//                                has calls: the first if a callee can ask which thread it is
//   pf_u32, pf_channel, pf_site
//   pf_words, pf_text            each a pointer or an index, which can be added to
//   pf_load(words, i), pf_store(words, i, word)
//   pf_add(words, i, word), pf_raise(words, i, word)   atomic sum and max; give the old word
//   pf_fill(words, i, word)      atomically sets a word if it is zero; gives the old word
//   pf_words_of(channel), pf_tag(channel)
//   pf_thread_word(channel, k)   x low, x high, y, z
//   pf_thread_order(channel)     the linear index, at most PF_LAST_ORDER
//   pf_site_low(site), pf_site_high(site)   the site's identity
//   pf_site_text(site), pf_site_function(site), pf_text_byte(text, i)
// It may also define:
//   PF_DETAIL_LOAD_CACHED(words, i)   a load that need not see other threads' writes in this launch
//   PF_DETAIL_OPAQUE(word)            the word, hidden from the optimizer
//   PF_DETAIL_TEXT_WORD(text, i)      word i of a site's stored text, in place of pf_text_byte
//   PF_DETAIL_SLOT_WORD(slot, i, x_low, x_high, y, z)   gives word i of a slot that is being
//   sealed,
//                                     and stores it if it is the thread's or was held back
//   PF_DETAIL_ROW(words, row, width)  words + row * width
//   PF_DETAIL_STORE_TEXT(words, byte, piece)   stores PF_DETAIL_TEXT_STEP bytes at that offset
#ifndef PLAINFAULT_KERNEL_ALGORITHM_H
#define PLAINFAULT_KERNEL_ALGORITHM_H

#include "layout.h"
#include "value_type.h"

// A cursor is the index of the next free word in a slot. This one has no room, like a full slot's.
#define PF_DETAIL_NO_SLOT PF_SLOT_END
// The first number that no slot has.
#define PF_DETAIL_UNWANTED (PF_RECORDS * PF_SLOTS)

// The word of types for up to four numbers.
#define PF_DETAIL_TYPES(a, b, c, d) \
  ((a) | ((b) << PF_TYPE_BITS) | ((c) << (2u * PF_TYPE_BITS)) | ((d) << (3u * PF_TYPE_BITS)))

#ifndef PF_DETAIL_OPAQUE
#define PF_DETAIL_OPAQUE(word) (word)
#endif

#ifndef PF_DETAIL_LOAD_CACHED
#define PF_DETAIL_LOAD_CACHED pf_load
#endif

#ifndef PF_DETAIL_ROW
#define PF_DETAIL_ROW(words, row, width) ((words) + (row) * (width))
#endif

#ifndef PF_DETAIL_STORE_TEXT
#define PF_DETAIL_TEXT_STEP 4u
#define PF_DETAIL_STORE_TEXT(words, byte, piece) pf_store(words, (byte) >> 2u, piece)
#endif

PF_DETAIL_BEGIN_NAMESPACE

// The first factor spreads tags evenly, so that near tags at near sites never share a key. Any
// other two do by a chance of one in 2^32.
PF_DETAIL_FUNCTION pf_u32 pf_key(pf_u32 tag, pf_site site) {
  const pf_u32 key = tag * 0x9E3779B1u + pf_site_high(site) * 0x85EBCA6Bu + pf_site_low(site);
  return key > 1u ? key : 1u;
}

// Counts failures. If the thread is the lowest so far, it gives the number of a slot among all of
// the channel's, and otherwise PF_DETAIL_UNWANTED or more. `first` is the complement of its order.
//
// Each write follows a read. In a flood, millions of threads would otherwise fight over one cache
// line. It takes no struct, since the caller would build one on the passing path.
PF_DETAIL_COLD_FUNCTION pf_u32 pf_take_slot(pf_words words, pf_u32 tag, pf_u32 key, pf_u32 failures,
                                            pf_u32 first) {
  // A key is written once, so threads with one key all end in one record.
  pf_u32 record = ~0u;
  pf_u32 found = 0u;
  pf_words head = words;
  PF_DETAIL_ROLLED_LOOP
  do {
    record = PF_DETAIL_OPAQUE(record + 1u);
    head = PF_DETAIL_ROW(words, record, PF_HEAD_WORDS);
    found = pf_load(head, PF_HEADS + PF_HEAD_KEY);
    if (found == 0u) found = pf_fill(head, PF_HEADS + PF_HEAD_KEY, key);
  } while (found != 0u && found != key && record != PF_RECORDS);
  if (pf_load(head, PF_HEADS + PF_HEAD_COUNT) <= PF_COUNT_CAP) {
    pf_add(head, PF_HEADS + PF_HEAD_COUNT, failures);
  }

  pf_u32 slot = PF_DETAIL_UNWANTED;
  if (pf_load(head, PF_HEADS + PF_HEAD_FIRST) < first &&
      pf_raise(head, PF_HEADS + PF_HEAD_FIRST, first) < first) {
    // This cannot wrap: each thread that gets here has raised a 32-bit word.
    const pf_u32 ticket = pf_add(head, PF_HEADS + PF_HEAD_TICKETS, 1u) + 1u;
    pf_store(head, PF_HEADS + PF_HEAD_TAG, tag);
    pf_store(head, PF_HEADS + PF_HEAD_TAG + 1u, ~tag);
    const pf_u32 number = first == ~0u ? 0u : ticket;
    if (number < PF_SLOTS) slot = record * PF_SLOTS + number;
  }
  if (slot < PF_DETAIL_UNWANTED) {
    pf_store(PF_DETAIL_ROW(words, slot, PF_SLOT_WORDS), PF_BODIES + PF_SLOT_FIRST, first);
  }
  return slot;
}

// Ends a slot: writes its thread, the site's text, and the checksum by which the host knows that
// both are whole and unharmed. Each thread that has one of a record's slots writes the same text.
PF_DETAIL_COLD_FUNCTION void pf_seal_slot(pf_words words, pf_u32 slot, pf_text site_text,
                                          pf_text function, pf_u32 x_low, pf_u32 x_high, pf_u32 y,
                                          pf_u32 z) {
  pf_words start = PF_DETAIL_ROW(words, slot, PF_SLOT_WORDS);
#ifndef PF_DETAIL_SLOT_WORD
  pf_store(start, PF_BODIES + PF_SLOT_THREAD, x_low);
  pf_store(start, PF_BODIES + PF_SLOT_THREAD + 1u, x_high);
  pf_store(start, PF_BODIES + PF_SLOT_THREAD + 2u, y);
  pf_store(start, PF_BODIES + PF_SLOT_THREAD + 3u, z);
#endif
  pf_words stored = PF_DETAIL_ROW(words, slot / PF_SLOTS, PF_TEXT_WORDS);
  pf_u32 sum = slot;
  pf_text text = function;
  PF_DETAIL_ROLLED_LOOP
  for (pf_u32 i = 0u; i < 4u * PF_TEXT_END; i = PF_DETAIL_OPAQUE(i + PF_DETAIL_TEXT_STEP)) {
#ifdef PF_DETAIL_SLOT_WORD
    const pf_u32 value = PF_DETAIL_SLOT_WORD(start + PF_BODIES, i >> 4u, x_low, x_high, y, z);
#else
    const pf_u32 value = PF_DETAIL_LOAD_CACHED(PF_DETAIL_ROW(start, i >> 4u, 1u), PF_BODIES);
#endif
    if (i == 4u * PF_TEXT_SITE) text = site_text;
#ifdef PF_DETAIL_TEXT_WORD
    const pf_u32 piece = PF_DETAIL_TEXT_WORD(text, i >> 2u);
#else
    pf_u32 piece = 0u;
    for (pf_u32 k = 0u; k < PF_DETAIL_TEXT_STEP; ++k) {
      const pf_u32 next = pf_text_byte(text, 0u);
      // It stays at the NUL, which so fills the rest of the field.
      text += PF_DETAIL_OPAQUE(next < 1u ? next : 1u);
      piece |= next << (8u * k);
    }
#endif
    PF_DETAIL_STORE_TEXT(stored + PF_TEXTS, i, piece);
    for (pf_u32 k = 0u; k < PF_DETAIL_TEXT_STEP; ++k) {
      sum = PF_CHECKSUM_STEP(sum, value + ((piece >> (8u * k)) & 0xFFu));
    }
  }
  pf_store(start, PF_BODIES + PF_SLOT_END, sum);
}

PF_DETAIL_OUTER_FUNCTION pf_u32 pf_reserve(pf_channel channel, pf_site site) {
  // The order comes first, while few registers are in use.
  const pf_u32 first = PF_DETAIL_OPAQUE(~pf_thread_order(channel));
  return pf_take_slot(pf_words_of(channel), pf_tag(channel), pf_key(pf_tag(channel), site), 1u,
                      first);
}

PF_DETAIL_OUTER_FUNCTION void pf_close(pf_channel channel, pf_site site, pf_u32 slot) {
  pf_seal_slot(pf_words_of(channel), slot, pf_site_text(site), pf_site_function(site),
               pf_thread_word(channel, 0u), pf_thread_word(channel, 1u),
               pf_thread_word(channel, 2u), pf_thread_word(channel, 3u));
}

PF_DETAIL_FUNCTION pf_u32 pf_cursor(pf_u32 slot) {
  return slot < PF_DETAIL_UNWANTED ? PF_BODIES + slot * PF_SLOT_WORDS + PF_SLOT_VALUES
                                   : PF_DETAIL_NO_SLOT;
}

// Begins a report. Gives a cursor for the thread's values, or PF_DETAIL_NO_SLOT if they are not
// wanted.
PF_DETAIL_FUNCTION pf_u32 pf_claim(pf_channel channel, pf_site site) {
  return pf_cursor(pf_reserve(channel, site));
}

// Ends a report, and gives the failed check's result.
PF_DETAIL_FUNCTION bool pf_finish(pf_channel channel, pf_site site, pf_u32 at) {
  if (at != PF_DETAIL_NO_SLOT) pf_close(channel, site, (at - PF_BODIES) / PF_SLOT_WORDS);
  return false;
}

// The pf_put functions take a cursor and give the next. A value that does not fit ends the slot,
// so that the host never takes a later value for it.
PF_DETAIL_FUNCTION pf_u32 pf_room(pf_u32 at) { return PF_SLOT_END - (at & PF_SLOT_END); }

PF_DETAIL_FUNCTION pf_u32 pf_put_pair(pf_channel channel, pf_u32 at, pf_u32 low, pf_u32 high) {
  pf_store(pf_words_of(channel) + at, 0u, low);
  pf_store(pf_words_of(channel) + at, 1u, high);
  return at + 2u;
}

PF_DETAIL_FUNCTION pf_u32 pf_put_number(pf_channel channel, pf_u32 at, pf_u32 type, pf_u32 low,
                                        pf_u32 high) {
  if (pf_room(at) < 3u) return at | PF_SLOT_END;
  pf_store(pf_words_of(channel), at, type);
  return pf_put_pair(channel, at + 1u, low, high);
}

#ifndef PF_DETAIL_TEXT_WORD
// Copies text with its NUL into at most `count` words, and gives the index after them.
PF_DETAIL_FUNCTION pf_u32 pf_copy_text(pf_words words, pf_u32 at, pf_u32 count, pf_text text) {
  pf_u32 word = 0u;
  PF_DETAIL_ROLLED_LOOP
  for (pf_u32 i = 0u; i < 4u * count; ++i) {
    const pf_u32 next = pf_text_byte(text, i);
    word = ((i & 3u) == 0u ? 0u : word) | (next << (8u * (i & 3u)));
    pf_store(words, at + (i >> 2u), word);
    if (next == 0u) return at + (i >> 2u) + 1u;
  }
  return at + count;
}

PF_DETAIL_FUNCTION pf_u32 pf_put_string(pf_channel channel, pf_u32 at, pf_text text) {
  if (pf_room(at) < 2u) return at | PF_SLOT_END;
  pf_store(pf_words_of(channel), at, PF_TYPE_STRING);
  const pf_u32 room = pf_room(at + 1u);
  return pf_copy_text(pf_words_of(channel), at + 1u,
                      room < PF_STRING_WORDS ? room : PF_STRING_WORDS, text);
}
#endif

PF_DETAIL_FUNCTION pf_u32 pf_stored_axes(pf_u32 rank) {
  return rank < PF_SHAPE_AXES ? rank : PF_SHAPE_AXES;
}

PF_DETAIL_FUNCTION bool pf_shape_fits(pf_u32 at, pf_u32 rank) {
  return pf_room(at) > 2u * pf_stored_axes(rank);
}

// Begins a shape that fits. The caller then puts a pair for each of pf_stored_axes(rank).
PF_DETAIL_FUNCTION pf_u32 pf_put_rank(pf_channel channel, pf_u32 at, pf_u32 rank) {
  pf_store(pf_words_of(channel), at, PF_TYPE_SHAPE | ((rank < 0xFFFFFFu ? rank : 0xFFFFFFu) << 8u));
  return at + 1u;
}

// Whether a launch with another tag has failed. On an in-order channel that launch is an earlier
// one, however tags are numbered. It is also complete, so all threads of this launch agree.
PF_DETAIL_FUNCTION bool pf_earlier_fault(pf_channel channel) {
  pf_words words = pf_words_of(channel);
  PF_DETAIL_ROLLED_LOOP
  for (pf_u32 head = PF_HEADS; head < PF_HEADS + PF_RECORDS * PF_HEAD_WORDS;
       head += PF_HEAD_WORDS) {
    if (PF_DETAIL_LIKELY(PF_DETAIL_LOAD_CACHED(words, head + PF_HEAD_KEY) == 0u)) break;
    if (PF_DETAIL_LOAD_CACHED(words, head + PF_HEAD_TAG) > pf_tag(channel) ||
        PF_DETAIL_LOAD_CACHED(words, head + PF_HEAD_TAG + 1u) > ~pf_tag(channel)) {
      if (pf_load(words, PF_STATUS_IN_ORDER) != 1u) break;
      if (pf_load(words, PF_STATUS_SKIPPED) == 0u) pf_store(words, PF_STATUS_SKIPPED, 1u);
      return true;
    }
  }
  return false;
}

PF_DETAIL_END_NAMESPACE

#endif
