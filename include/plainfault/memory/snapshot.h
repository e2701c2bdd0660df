/* A ledger's snapshot, for C. snapshot.hpp states each field's meaning. The snapshot owns every
 * struct, string and list that it gives, and no string is null. */
#ifndef PLAINFAULT_MEMORY_SNAPSHOT_H
#define PLAINFAULT_MEMORY_SNAPSHOT_H

#include <plainfault/memory/ledger.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct plainfault_snapshot {
  const char* device;
  const char* pretending;
  const plainfault_memory_limits* limits;
  const plainfault_memory_totals* totals;
  uint64_t held_count, peak_count, allocations_made, retries, steps, untracked;
  size_t site_count, allocation_count, segment_count, sample_count, fault_count;
} plainfault_snapshot;

typedef struct plainfault_memory_site {
  const char* label;
  const char* file;
  uint32_t line;
  const char* scope;
  uint64_t live_bytes, live_count;
  uint64_t at_peak_bytes, at_peak_count;
  uint64_t peak_bytes, allocations_made;
  uint64_t growth_steps, growth_bytes, growth_count;
} plainfault_memory_site;

typedef struct plainfault_allocation {
  uint64_t handle, bytes;
  size_t site; /**< An index for plainfault_snapshot_site(). */
  const char* label;
  const char* dtype;    /**< As the request named it, or "". */
  const int64_t* sizes; /**< Null if there is no shape. */
  size_t rank;
} plainfault_allocation;

typedef struct plainfault_segment {
  uint64_t address, bytes, block_bytes, block_count, largest_hole;
} plainfault_segment;

typedef struct plainfault_memory_sample {
  double seconds;
  uint64_t live_bytes, high_bytes, held_bytes;
} plainfault_memory_sample;

/** Every site, and the `max_allocations` largest allocations. It may outlive the ledger. Gives null
 * if the host is out of memory. */
PLAINFAULT_API const plainfault_snapshot* plainfault_ledger_snapshot(
    const plainfault_ledger* ledger, size_t max_allocations);

/* Each of these gives null past the last. */
PLAINFAULT_API const plainfault_memory_site* plainfault_snapshot_site(
    const plainfault_snapshot* snapshot, size_t index);
PLAINFAULT_API const plainfault_allocation* plainfault_snapshot_allocation(
    const plainfault_snapshot* snapshot, size_t index);
PLAINFAULT_API const plainfault_segment* plainfault_snapshot_segment(
    const plainfault_snapshot* snapshot, size_t index);
PLAINFAULT_API const plainfault_memory_sample* plainfault_snapshot_sample(
    const plainfault_snapshot* snapshot, size_t index);
PLAINFAULT_API const plainfault_memory_fault* plainfault_snapshot_fault(
    const plainfault_snapshot* snapshot, size_t index);

/** Takes null too. */
PLAINFAULT_API void plainfault_snapshot_free(const plainfault_snapshot* snapshot);

#ifdef __cplusplus
}
#endif

#endif
