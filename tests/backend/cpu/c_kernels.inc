/* Compiles the conformance kernels as C. Each is called through the function ENTRY(name). */
#include <plainfault/kernel.h>

typedef int64_t I64;
typedef uint64_t U64;
typedef uint32_t U32;

void wait_for_group(void);

#define UNUSED __attribute__((unused))
#define KERNEL(name) \
  static void name(UNUSED PF_CHANNEL(faults), UNUSED const I64* ints, UNUSED const float* floats, \
                   UNUSED float* result)
#define ID ((U32)faults.thread)
#define ID_Y 0U
#define ID_Z 0U
#define CAST(type, value) ((type)(value))
#define BARRIER wait_for_group()
#define SCRIBBLE(i, word) (((U32*)faults.bytes)[i] = (word))
#define TEXT(literal) literal
#define HAS_BOOLS 1
#define HAS_STRINGS 1
#define HAS_SHAPES 1
#define HAS_DOUBLES 1

#include "conformance/kernels.inc"

#define KERNEL_NAME(name)                                                                       \
  void ENTRY(name)(void* bytes, U32 tag, U64 thread, const I64* ints, const float* floats,      \
                   float* result) {                                                             \
    name((plainfault_channel){bytes, tag, thread}, ints, floats, result);                       \
  }
#include "conformance/kernel_names.inc"
