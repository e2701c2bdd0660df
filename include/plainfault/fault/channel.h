/* The bare channel in C. Each function behaves as its namesake in channel.hpp. */
#ifndef PLAINFAULT_FAULT_CHANNEL_H
#define PLAINFAULT_FAULT_CHANNEL_H

#include <plainfault/export.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum plainfault_order { PLAINFAULT_IN_ORDER, PLAINFAULT_ANY_ORDER } plainfault_order;

/** What the caller knows of a launch. Any of the strings may be left null. */
typedef struct plainfault_launch {
  const char* label;
  const char* file;
  uint32_t line;
  /** Such as "x float32(10, 1, 10)". */
  const char* tensors;
} plainfault_launch;

/** Names the launch with this tag. The strings are copied as soon as it returns. */
typedef void (*plainfault_name_launch_fn)(void* context, uint32_t tag, plainfault_launch* launch);

/** The failures of one check in one launch. Its report owns it. */
typedef struct plainfault_fault {
  const char* message;
  const char* file;
  const char* function;
  uint32_t line;
  uint32_t tag;
  uint64_t count;
  uint64_t thread[3];
  uint32_t first_thread_index;
  bool count_is_exact;
  bool thread_is_first;
  bool cut;
} plainfault_fault;

/** Everything that went wrong since a channel was last reset. */
typedef struct plainfault_report {
  /** The whole report, for a person to read. */
  const char* text;
  size_t fault_count;
  uint64_t dropped;
  bool dropped_is_exact;
  bool skipped;
  /** Why the channel could not be read whole, or null. */
  const char* damage;
} plainfault_report;

/** The text of <plainfault/kernel.h>, to put ahead of source that is compiled at run time. */
PLAINFAULT_API const char* plainfault_kernel_header(void);

PLAINFAULT_API size_t plainfault_channel_size(void);
PLAINFAULT_API size_t plainfault_channel_summary_size(void);
PLAINFAULT_API bool plainfault_channel_init(void* bytes, size_t size, plainfault_order order);
PLAINFAULT_API bool plainfault_channel_failed(const void* bytes, size_t size);
PLAINFAULT_API bool plainfault_channel_reset(void* bytes, size_t size, plainfault_order order);

/** Null if nothing failed; otherwise a report to free. `name_launch` may be null. */
PLAINFAULT_API const plainfault_report* plainfault_channel_decode(
    const void* bytes, size_t size, plainfault_name_launch_fn name_launch, void* context);

/** The faults, earliest launch first. Null past the last one. */
PLAINFAULT_API const plainfault_fault* plainfault_report_fault(const plainfault_report* report,
                                                               size_t index);

/** Takes null too. */
PLAINFAULT_API void plainfault_report_free(const plainfault_report* report);

#ifdef __cplusplus
}
#endif

#endif
