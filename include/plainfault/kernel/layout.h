// The channel, as indices of 32-bit words. Kernels and the host share this file.
//
//   status   the marks, and flags
//   heads    one a record: its key and counters, packed since a flood reads only these
//   slots    eight a record: each holds one thread's values
//   texts    one a record: its site's function, line, file and format
//
// A record is one check in one launch. Records are used from the front, so they are in the order
// in which they first failed. The status and the heads are the summary, which is all that the host
// reads after a clean run. A fresh channel is zero, apart from the two marks and
// PF_STATUS_IN_ORDER.
#ifndef PLAINFAULT_KERNEL_LAYOUT_H
#define PLAINFAULT_KERNEL_LAYOUT_H

// The low byte is the layout's version.
#define PF_MARK 0xC4A11502u

#define PF_STATUS_MARK 0u
#define PF_STATUS_IN_ORDER 1u
// Set only by the checks that `plainfault run` adds, whose host reads no other word of a clean run.
#define PF_STATUS_FAILED 2u
// Whether a guard made a launch skip its work.
#define PF_STATUS_SKIPPED 3u
#define PF_STATUS_END_MARK 15u
#define PF_STATUS_WORDS 16u

#define PF_RECORDS 64u

// Counts are exact up to here. Threads that race past it add at most one each, so none can wrap.
#define PF_COUNT_CAP 100000u

#define PF_HEADS PF_STATUS_WORDS
#define PF_HEAD_WORDS 6u
// A hash of the tag and the site's identity, which is never zero.
#define PF_HEAD_KEY 0u
#define PF_HEAD_COUNT 1u
// The complement of the lowest failing thread's order.
#define PF_HEAD_FIRST 2u
// How many threads were the lowest so far. The nth of them takes slot n, unless it is thread 0.
#define PF_HEAD_TICKETS 3u
// The tag, then its complement. A word that is still zero says nothing of the launch.
#define PF_HEAD_TAG 4u

// Failures that find no free record share one more head, which has no slots.
#define PF_STATUS_DROPPED (PF_HEADS + PF_RECORDS * PF_HEAD_WORDS + PF_HEAD_COUNT)

// Threads past this linear index cannot be told apart by order.
#define PF_LAST_ORDER 0xFFFFFFFEu

// Where the summary ends and the slots begin. It is a multiple of a record's slots.
#define PF_BODIES 512u

// Slot 0 is kept for thread 0, which in a flood may arrive after the others are taken.
#define PF_SLOTS 8u
#define PF_SLOT_WORDS 64u
#define PF_SLOT_FIRST 0u
// The thread's x (low word, high word), y and z.
#define PF_SLOT_THREAD 1u
// A word of types, then data, and so on. Numbers and bools take two words each, and several may
// share a word of types, at PF_TYPE_BITS each from the low end. A string is its text. A shape has
// its rank above the type's byte, and takes two words an axis.
#define PF_SLOT_VALUES 5u
// The checksum of the record's text and this slot.
#define PF_SLOT_END (PF_SLOT_WORDS - 1u)
#define PF_TYPE_BITS 4u
#define PF_MAX_VALUES 8
#define PF_STRING_WORDS 32u
#define PF_SHAPE_AXES 8u

// Text is stored four bytes a word, low byte first. A field that has no NUL was cut.
#define PF_TEXTS (PF_BODIES + PF_RECORDS * PF_SLOTS * PF_SLOT_WORDS)
#define PF_TEXT_WORDS 256u
#define PF_TEXT_FUNCTION 0u
#define PF_TEXT_FUNCTION_WORDS 32u
// "LINE.COUNTER", the file and the format, with the byte 31 between them.
#define PF_TEXT_SITE PF_TEXT_FUNCTION_WORDS
#define PF_TEXT_SITE_WORDS 220u
// Four for each word of a slot, so that one loop can pass over both.
#define PF_TEXT_END (4u * PF_SLOT_END)

#define PF_CHANNEL_WORDS (PF_TEXTS + PF_RECORDS * PF_TEXT_WORDS)

// A checksum starts as the slot's number among all of the channel's. It takes a step for each byte
// i of the text, up to PF_TEXT_END, with the sum of that byte and word i / 16 of the slot.
#define PF_CHECKSUM_STEP(sum, both) ((((sum) << 13u) | ((sum) >> 19u)) * 0x01000193u + (both))

#endif
