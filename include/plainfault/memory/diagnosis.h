/* The diagnosis of a failed allocation, for C. The C++ headers beside this one state each field's
 * meaning. Start every struct from zeros: a zero or a null is "not given". */
#ifndef PLAINFAULT_MEMORY_DIAGNOSIS_H
#define PLAINFAULT_MEMORY_DIAGNOSIS_H

#include <plainfault/export.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum plainfault_verdict {
  PLAINFAULT_VERDICT_BAD_SIZE,
  PLAINFAULT_VERDICT_DIMENSION_LIMIT,
  PLAINFAULT_VERDICT_NEVER_FITS,
  PLAINFAULT_VERDICT_ALLOCATION_LIMIT,
  PLAINFAULT_VERDICT_COUNT_LIMIT,
  PLAINFAULT_VERDICT_FRAGMENTED,
  PLAINFAULT_VERDICT_GROWING,
  PLAINFAULT_VERDICT_BUDGET,
  PLAINFAULT_VERDICT_HELD_ELSEWHERE,
  PLAINFAULT_VERDICT_FULL,
  PLAINFAULT_VERDICT_UNKNOWN
} plainfault_verdict;

typedef enum plainfault_layout {
  PLAINFAULT_BUFFER,
  PLAINFAULT_TEXTURE_1D,
  PLAINFAULT_TEXTURE_2D,
  PLAINFAULT_TEXTURE_3D,
  PLAINFAULT_TEXTURE_ARRAY,
  PLAINFAULT_TEXTURE_NCHW /**< An array whose extents and padded size come from the shape. */
} plainfault_layout;

typedef struct plainfault_memory_limits {
  uint64_t total_bytes, budget_bytes, max_allocation_bytes, max_allocations;
  uint64_t max_1d_width, max_2d_width, max_2d_height;
  uint64_t max_3d_width, max_3d_height, max_3d_depth, max_slices;
  uint64_t reserved[13];
} plainfault_memory_limits;

typedef struct plainfault_planned_tensor {
  const char* label;
  const char* dtype; /**< Such as "float16", or the runtime's own "q8_0". */
  const int64_t* sizes;
  size_t rank;
  uint64_t offset, bytes, first_step, last_step;
  const char* const* axis_names;
  uint32_t block_elements, block_bytes;
  bool innermost_first;
  uint64_t reserved[1];
} plainfault_planned_tensor;

typedef struct plainfault_request {
  const char* label;
  uint64_t bytes; /**< Always the caller's own figure, except that NCHW works out a 0. */
  const char* file;
  uint32_t line;
  const char* dtype;    /**< Such as "float16", or the runtime's own "q8_0". */
  const int64_t* sizes; /**< Null if there is no shape. */
  size_t rank;
  plainfault_layout layout;
  uint64_t width, height, depth; /**< Those that the layout has; `depth` is an array's slices. */
  const plainfault_planned_tensor* plan;
  size_t plan_size;
  const char* const* axis_names;        /**< A name or a null for each axis. */
  uint32_t block_elements, block_bytes; /**< Of the runtime's own dtype. */
  uint64_t plan_alignment;
  bool innermost_first;
  uint64_t reserved[4];
} plainfault_request;

typedef struct plainfault_holder {
  const char* label;
  uint64_t bytes, count;
  const char* file;
  uint32_t line;
  const char* scope;
  uint64_t growth_steps, growth_bytes, growth_count;
  uint64_t reserved[4];
} plainfault_holder;

typedef struct plainfault_memory_use {
  const plainfault_holder* holders;
  size_t holder_count;
  const uint64_t* device_free; /**< Null if the driver has no figure. */
  uint64_t pool_free_bytes, pool_largest_hole;
  uint64_t reserved[8];
} plainfault_memory_use;

typedef struct plainfault_driver_code {
  const char* call;
  const char* name;
  int64_t code;
  uint64_t reserved[2];
} plainfault_driver_code;

typedef struct plainfault_diagnosis {
  plainfault_verdict verdict;
  uint64_t bytes, limit, shortfall;
  int64_t driver_code;
  uint64_t reserved[8];
  char message[4096];
} plainfault_diagnosis;

/** Explains why `request` failed. It keeps no state. `limits`, `use` and `driver` may be null. */
PLAINFAULT_API void plainfault_diagnose(const plainfault_request* request,
                                        const plainfault_memory_limits* limits,
                                        const plainfault_memory_use* use,
                                        const plainfault_driver_code* driver,
                                        plainfault_diagnosis* diagnosis);

/** Whether `request` could be met with all memory free. Ask before calling the driver. */
PLAINFAULT_API bool plainfault_within_limits(const plainfault_request* request,
                                             const plainfault_memory_limits* limits);

/** Static text, such as "never_fits". */
PLAINFAULT_API const char* plainfault_verdict_name(plainfault_verdict verdict);

#ifdef __cplusplus
}
#endif

#endif
