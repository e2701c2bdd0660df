/* The ledger, for C. Each function is the member of plainfault::Ledger with the same name, whose
 * contract ledger.hpp states. A pointer to a diagnosis may be null, if only listeners need it. */
#ifndef PLAINFAULT_MEMORY_LEDGER_H
#define PLAINFAULT_MEMORY_LEDGER_H

#include <plainfault/export.h>
#include <plainfault/memory/diagnosis.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct plainfault_ledger plainfault_ledger;

typedef enum plainfault_free_result {
  PLAINFAULT_FREED,
  PLAINFAULT_DOUBLE_FREE,
  PLAINFAULT_UNKNOWN_FREE
} plainfault_free_result;

typedef struct plainfault_memory_totals {
  uint64_t live_bytes, live_count, held_bytes, peak_bytes;
  uint64_t reserved[8];
} plainfault_memory_totals;

typedef enum plainfault_memory_fault_kind {
  PLAINFAULT_FAULT_ALLOCATION,
  PLAINFAULT_FAULT_DOUBLE_FREE,
  PLAINFAULT_FAULT_UNKNOWN_FREE,
  PLAINFAULT_FAULT_MISSED_FREE
} plainfault_memory_fault_kind;

/** It lasts until the listener returns. */
typedef struct plainfault_memory_fault {
  const char* message;
  plainfault_memory_fault_kind kind;
  plainfault_verdict verdict;
  uint64_t bytes, count;
  double seconds;
} plainfault_memory_fault;

/** Stores the driver's figure for free memory and gives true, or gives false if it has none. */
typedef bool (*plainfault_device_free_fn)(void* context, uint64_t* bytes);

/** Calls the driver. Stores the handle and gives true, or fills `error` and gives false. */
typedef bool (*plainfault_create_fn)(void* context, uint64_t* handle,
                                     plainfault_driver_code* error);

/** Frees what it can, and gives true to try again. */
typedef bool (*plainfault_shortage_fn)(void* context, uint64_t shortfall);

/** Hears of each failed allocation and bad free. */
typedef void (*plainfault_listener_fn)(void* context, const plainfault_memory_fault* fault);

/** Any argument may be null. Gives null if the host is out of memory. */
PLAINFAULT_API plainfault_ledger* plainfault_ledger_create(const char* device,
                                                           const plainfault_memory_limits* limits,
                                                           plainfault_device_free_fn device_free,
                                                           void* context);
PLAINFAULT_API void plainfault_ledger_destroy(plainfault_ledger* ledger);

/** Stores the handle and gives true, or fills `failure` and gives false. */
PLAINFAULT_API bool plainfault_ledger_try_allocate(plainfault_ledger* ledger,
                                                   const plainfault_request* request,
                                                   plainfault_create_fn create, void* context,
                                                   uint64_t* handle, plainfault_diagnosis* failure);

PLAINFAULT_API void plainfault_ledger_allocated(plainfault_ledger* ledger, uint64_t handle,
                                                const plainfault_request* request);
PLAINFAULT_API plainfault_free_result plainfault_ledger_freed(plainfault_ledger* ledger,
                                                              uint64_t handle);
PLAINFAULT_API void plainfault_ledger_failed(plainfault_ledger* ledger,
                                             const plainfault_request* request,
                                             const plainfault_driver_code* driver,
                                             plainfault_diagnosis* diagnosis);
PLAINFAULT_API void plainfault_ledger_retrying(plainfault_ledger* ledger);
PLAINFAULT_API void plainfault_ledger_segment_allocated(plainfault_ledger* ledger, uint64_t address,
                                                        uint64_t bytes);
PLAINFAULT_API plainfault_free_result plainfault_ledger_segment_freed(plainfault_ledger* ledger,
                                                                      uint64_t address);
PLAINFAULT_API void plainfault_ledger_next_step(plainfault_ledger* ledger);

PLAINFAULT_API bool plainfault_ledger_first_use(plainfault_ledger* ledger, uint64_t handle);

/** `action` is such as "launch". `handles` are those for which first_use gave true. */
PLAINFAULT_API void plainfault_ledger_failed_late(plainfault_ledger* ledger, const char* action,
                                                  const char* label, const uint64_t* handles,
                                                  size_t count,
                                                  const plainfault_driver_code* driver,
                                                  plainfault_diagnosis* diagnosis);

PLAINFAULT_API void plainfault_ledger_set_budget(plainfault_ledger* ledger, uint64_t bytes);
PLAINFAULT_API void plainfault_ledger_fail_allocation(plainfault_ledger* ledger, uint64_t nth);

/** With null `limits`, `name` is a built-in profile. These two give false if there is no such
 * profile or the host is out of memory. */
PLAINFAULT_API bool plainfault_ledger_pretend(plainfault_ledger* ledger, const char* name,
                                              const plainfault_memory_limits* limits);
PLAINFAULT_API bool plainfault_ledger_on_shortage(plainfault_ledger* ledger,
                                                  plainfault_shortage_fn callback, void* context);
/** Gives the listener's id, or 0 if it is null or the host is out of memory. */
PLAINFAULT_API uint64_t plainfault_ledger_on_fault(plainfault_ledger* ledger,
                                                   plainfault_listener_fn listener, void* context);
PLAINFAULT_API void plainfault_ledger_remove_listener(plainfault_ledger* ledger, uint64_t id);

PLAINFAULT_API plainfault_memory_totals plainfault_ledger_totals(const plainfault_ledger* ledger);

/** Begins a MemoryScope on this thread. Give the result to plainfault_scope_leave() to end it. */
PLAINFAULT_API size_t plainfault_scope_enter(const char* name);
PLAINFAULT_API void plainfault_scope_leave(size_t entered);

#ifdef __cplusplus
}
#endif

#endif
