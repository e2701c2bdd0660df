// How a thread reports a fault, written once in what C, C++ and GLSL have in common: no pointers
// and no casts. It uses only 32-bit relaxed atomics, and no thread ever waits for another.
//
// A language's file defines these, then includes this one:
//   PF_DETAIL_BEGIN_NAMESPACE, PF_DETAIL_END_NAMESPACE, PF_DETAIL_ROLLED_LOOP, PF_DETAIL_LIKELY(x)
//   PF_DETAIL_FUNCTION (inlined), PF_DETAIL_COLD_FUNCTION (not), PF_DETAIL_CLAIM_FUNCTION (either)
//   pf_u32, pf_channel, pf_site, pf_text
//   pf_words                     a pointer or an index, which can be added to
//   pf_load(words, i), pf_store(words, i, word)
//   pf_increment(words, i), pf_raise(words, i, word)   atomic +1 and max; give the old word
//   pf_fill(words, i, word)      atomically sets a word if it is zero; gives what it then holds
//   pf_words_of(channel), pf_tag(channel)
//   pf_thread_word(channel, k)   x low, x high, y, z
//   pf_thread_order(channel)     the linear index, at most PF_LAST_ORDER
//   pf_site_low(site), pf_site_high(site)   the site's identity; 29 bits of the high word count
//   pf_site_text(site), pf_site_function(site), pf_text_byte(text, i)
// It may also define:
//   PF_DETAIL_LOAD_CACHED(words, i)   a load that need not see other threads' writes in this launch
//   PF_DETAIL_SMALL_CLAIM        if PF_DETAIL_CLAIM_FUNCTION is not inlined, and must call nothing
#ifndef PLAINFAULT_KERNEL_ALGORITHM_H
#define PLAINFAULT_KERNEL_ALGORITHM_H

#include "layout.h"
#include "value_type.h"

// A cursor is the index of the next free word in a slot. This one has no room, like a full slot's.
#define PF_DETAIL_NO_SLOT PF_SLOT_END

#ifndef PF_DETAIL_LOAD_CACHED
#define PF_DETAIL_LOAD_CACHED pf_load
#endif

PF_DETAIL_BEGIN_NAMESPACE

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

// Each write in these two follows a read. In a flood, millions of threads would otherwise fight
// over one cache line.
PF_DETAIL_FUNCTION bool pf_raises(pf_words words, pf_u32 i, pf_u32 word) {
  return pf_load(words, i) < word && pf_raise(words, i, word) < word;
}

PF_DETAIL_FUNCTION bool pf_holds(pf_words words, pf_u32 i, pf_u32 word) {
  const pf_u32 found = pf_load(words, i);
  return (found == 0u ? pf_fill(words, i, word) : found) == word;
}

// A record's key is three odd words. The first has the tag, the others have the site, and the last
// also has the bits that did not fit.
PF_DETAIL_FUNCTION pf_u32 pf_key_0(pf_u32 tag) { return (tag << 1u) | 1u; }
PF_DETAIL_FUNCTION pf_u32 pf_key_1(pf_site site) { return (pf_site_low(site) << 1u) | 1u; }
PF_DETAIL_FUNCTION pf_u32 pf_key_2(pf_u32 tag, pf_site site) {
  return (pf_site_high(site) << 3u) | ((pf_site_low(site) >> 31u) << 2u) | ((tag >> 31u) << 1u) |
         1u;
}

PF_DETAIL_FUNCTION pf_u32 pf_home_record(pf_u32 tag, pf_u32 key_1) {
  return ((tag + key_1) * 0x9E3779B1u) >> (32u - PF_RECORD_BITS);
}

// The record with this key, or PF_RECORDS if all are taken. Key words are written once, and whoever
// fills one goes on to the next, so threads with one key all end in one record.
// One loop steps through records and their key words, since a GPU kernel carries this code.
PF_DETAIL_FUNCTION pf_u32 pf_find_record(pf_words words, pf_u32 tag, pf_u32 key_1, pf_u32 key_2) {
  pf_u32 step = 0u;
  PF_DETAIL_ROLLED_LOOP
  do {
    const pf_u32 record = (pf_home_record(tag, key_1) + (step >> 2u)) & (PF_RECORDS - 1u);
    const pf_u32 k = step & 3u;
    if (k == 3u) return record;
    const pf_u32 word = k == 0u ? pf_key_0(tag) : k == 1u ? key_1 : key_2;
    const bool same = pf_holds(words + PF_HEADS + PF_HEAD_KEY, record * PF_HEAD_WORDS + k, word);
    step = (same ? step : step | 3u) + 1u;
  } while (step < 4u * PF_RECORDS);
  return PF_RECORDS;
}

// What a record's first failure does: it notes the launch in the status, and writes the text block
// with its checksum, by which the host knows that the block is whole and unharmed.
PF_DETAIL_FUNCTION void pf_open_record(pf_words words, pf_u32 record, pf_u32 tag, pf_text site_text,
                                       pf_text function) {
  pf_store(words, PF_STATUS_FAILED, 1u);
  pf_raise(words, PF_STATUS_LOWEST_TAG, ~tag);
  pf_raise(words, PF_STATUS_HIGHEST_TAG, tag);
  const pf_u32 arrival = pf_increment(words, PF_STATUS_RECORDS_USED);

  pf_words body = words + PF_BODIES + record * PF_BODY_WORDS;
  pf_store(body, PF_TEXT_TAG, tag);
  pf_store(body, PF_TEXT_ARRIVAL, arrival);
  pf_u32 sum = PF_CHECKSUM_STEP(PF_CHECKSUM_STEP(PF_CHECKSUM_START, tag), arrival);
  pf_text text = function;
  pf_u32 copied = 0u;
  pf_u32 word = 0u;
  PF_DETAIL_ROLLED_LOOP
  for (pf_u32 i = 4u * PF_TEXT_FUNCTION; i < 4u * (PF_TEXT_WORDS - 1u); ++i) {
    if (i == 4u * PF_TEXT_SITE) {
      text = site_text;
      copied = 0u;
    }
    const pf_u32 next = pf_text_byte(text, copied);
    if (next != 0u) ++copied;
    word = (word >> 8u) | (next << 24u);
    // Past the end of a text, a turn writes a whole word of zeros.
    if (word == 0u) i |= 3u;
    pf_store(body, i >> 2u, word);
    if ((i & 3u) == 3u) sum = PF_CHECKSUM_STEP(sum, word);
  }
  pf_store(body, PF_TEXT_WORDS - 1u, sum);
}

// Counts one failure, and gives its record, or PF_RECORDS if it was dropped.
PF_DETAIL_FUNCTION pf_u32 pf_count_failure(pf_words words, pf_u32 tag, pf_u32 key_1, pf_u32 key_2,
                                           pf_text text, pf_text function) {
  const pf_u32 record = pf_find_record(words, tag, key_1, key_2);
  const pf_u32 head = PF_HEADS + record * PF_HEAD_WORDS;
  const pf_u32 counter = record == PF_RECORDS ? PF_STATUS_DROPPED : head + PF_HEAD_COUNT;
  if (pf_load(words, counter) <= PF_COUNT_CAP) {
    // Zero for the first failure, unless there was no record for it.
    if ((pf_increment(words, counter) | (record & PF_RECORDS)) == 0u) {
      pf_open_record(words, record, tag, text, function);
    }
  }
  return record;
}

// Gives a slot if the thread is the lowest so far. `first` is the complement of its order.
PF_DETAIL_FUNCTION pf_u32 pf_take_slot(pf_words words, pf_u32 record, pf_u32 first) {
  pf_words head = words + PF_HEADS + record * PF_HEAD_WORDS;
  if (record == PF_RECORDS || !pf_raises(head, PF_HEAD_FIRST, first)) return PF_DETAIL_NO_SLOT;
  // The count cannot wrap: each thread that gets here has raised a 32-bit word.
  const pf_u32 number = first == ~0u ? PF_SHARED_SLOTS : pf_increment(head, PF_HEAD_SLOTS_USED);
  if (first != ~0u && number >= PF_SHARED_SLOTS) return PF_DETAIL_NO_SLOT;
  return PF_BODIES + record * PF_BODY_WORDS + PF_TEXT_WORDS + number * PF_SLOT_WORDS;
}

// It takes no struct, since the caller would build one on the passing path.
PF_DETAIL_COLD_FUNCTION pf_u32 pf_claim_slot(pf_words words, pf_u32 tag, pf_u32 key_1, pf_u32 key_2,
                                             pf_u32 first, pf_text text, pf_text function) {
  return pf_take_slot(words, pf_count_failure(words, tag, key_1, key_2, text, function), first);
}

// Whether this failure would change nothing, as nearly all do in a flood.
PF_DETAIL_FUNCTION bool pf_adds_nothing(pf_words words, pf_u32 tag, pf_site site, pf_u32 first) {
  pf_words head = words + PF_HEADS + pf_home_record(tag, pf_key_1(site)) * PF_HEAD_WORDS;
  return PF_DETAIL_LIKELY(pf_load(head, PF_HEAD_COUNT) > PF_COUNT_CAP) &&
         PF_DETAIL_LIKELY(pf_load(head, PF_HEAD_FIRST) >= first) &&
         PF_DETAIL_LIKELY(pf_load(head, PF_HEAD_KEY) == pf_key_0(tag)) &&
         PF_DETAIL_LIKELY(pf_load(head, PF_HEAD_KEY + 1u) == pf_key_1(site)) &&
         PF_DETAIL_LIKELY(pf_load(head, PF_HEAD_KEY + 2u) == pf_key_2(tag, site));
}

// Begins a report. Gives a cursor for the thread's values, or PF_DETAIL_NO_SLOT if they are not
// wanted.
PF_DETAIL_CLAIM_FUNCTION pf_u32 pf_claim(pf_channel channel, pf_site site) {
  pf_words words = pf_words_of(channel);
  const pf_u32 tag = pf_tag(channel);
#ifdef PF_DETAIL_SMALL_CLAIM
  // A flood reads the same five words either way. The order comes late, to spare registers.
  const pf_u32 record = pf_count_failure(words, tag, pf_key_1(site), pf_key_2(tag, site),
                                         pf_site_text(site), pf_site_function(site));
  const pf_u32 first = ~pf_thread_order(channel);
  const pf_u32 slot = pf_take_slot(words, record, first);
#else
  const pf_u32 first = ~pf_thread_order(channel);
  if (pf_adds_nothing(words, tag, site, first)) return PF_DETAIL_NO_SLOT;
  const pf_u32 slot = pf_claim_slot(words, tag, pf_key_1(site), pf_key_2(tag, site), first,
                                    pf_site_text(site), pf_site_function(site));
#endif
  if (slot == PF_DETAIL_NO_SLOT) return PF_DETAIL_NO_SLOT;
  pf_store(words + slot, PF_SLOT_FIRST, first);
  pf_store(words + slot, PF_SLOT_THREAD, pf_thread_word(channel, 0u));
  pf_store(words + slot, PF_SLOT_THREAD + 1u, pf_thread_word(channel, 1u));
  pf_store(words + slot, PF_SLOT_THREAD + 2u, pf_thread_word(channel, 2u));
  pf_store(words + slot, PF_SLOT_THREAD + 3u, pf_thread_word(channel, 3u));
  return slot + PF_SLOT_VALUES;
}

// The pf_put functions take a cursor and give the next. A value that does not fit ends the slot,
// so that the host never takes a later value for it.
PF_DETAIL_FUNCTION pf_u32 pf_room(pf_u32 at) { return PF_SLOT_END - (at & PF_SLOT_END); }

PF_DETAIL_FUNCTION pf_u32 pf_store_number(pf_channel channel, pf_u32 at, pf_u32 type, pf_u32 low,
                                          pf_u32 high) {
  pf_store(pf_words_of(channel) + at, 0u, type);
  pf_store(pf_words_of(channel) + at, 1u, low);
  pf_store(pf_words_of(channel) + at, 2u, high);
  return at + 3u;
}

PF_DETAIL_FUNCTION pf_u32 pf_put_number(pf_channel channel, pf_u32 at, pf_u32 type, pf_u32 low,
                                        pf_u32 high) {
  return pf_room(at) < 3u ? at | PF_SLOT_END : pf_store_number(channel, at, type, low, high);
}

PF_DETAIL_FUNCTION pf_u32 pf_put_string(pf_channel channel, pf_u32 at, pf_text text) {
  if (pf_room(at) < 2u) return at | PF_SLOT_END;
  pf_store(pf_words_of(channel), at, PF_TYPE_STRING);
  const pf_u32 room = pf_room(at + 1u);
  return pf_copy_text(pf_words_of(channel), at + 1u,
                      room < PF_STRING_WORDS ? room : PF_STRING_WORDS, text);
}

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

PF_DETAIL_FUNCTION pf_u32 pf_put_pair(pf_channel channel, pf_u32 at, pf_u32 low, pf_u32 high) {
  pf_store(pf_words_of(channel) + at, 0u, low);
  pf_store(pf_words_of(channel) + at, 1u, high);
  return at + 2u;
}

// Ends the slot that `at` is in with its checksum.
PF_DETAIL_COLD_FUNCTION void pf_seal_slot(pf_words words, pf_u32 at) {
  pf_u32 sum = PF_CHECKSUM_START;
  PF_DETAIL_ROLLED_LOOP
  for (pf_u32 i = 0u; i < PF_SLOT_END; ++i) {
    sum = PF_CHECKSUM_STEP(sum, PF_DETAIL_LOAD_CACHED(words, (at & ~PF_SLOT_END) | i));
  }
  pf_store(words, at | PF_SLOT_END, sum);
}

// Ends a report, and gives the failed check's result.
PF_DETAIL_FUNCTION bool pf_finish(pf_channel channel, pf_u32 at) {
  if (at != PF_DETAIL_NO_SLOT) pf_seal_slot(pf_words_of(channel), at);
  return false;
}

// Whether a launch with another tag has failed. On an in-order channel that launch is an earlier
// one, however tags are numbered. It is also complete, so all threads of this launch agree.
PF_DETAIL_FUNCTION bool pf_earlier_fault(pf_channel channel) {
  if (PF_DETAIL_LOAD_CACHED(pf_words_of(channel), PF_STATUS_LOWEST_TAG) <= ~pf_tag(channel) &&
      PF_DETAIL_LOAD_CACHED(pf_words_of(channel), PF_STATUS_HIGHEST_TAG) <= pf_tag(channel)) {
    return false;
  }
  if (pf_load(pf_words_of(channel), PF_STATUS_IN_ORDER) != 1u) return false;
  pf_raises(pf_words_of(channel), PF_STATUS_SKIPPED, 1u);
  return true;
}

PF_DETAIL_END_NAMESPACE

#endif
