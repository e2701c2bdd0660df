// How OpenCL C spells what tests/conformance/kernels.inc uses.
#define KERNEL(name)                                                                          \
  kernel void name(global const long* ints, global const float* floats, global float* result, \
                   PF_CHANNEL(faults))
#define ID ((uint)get_global_id(0))
#define ID_Y ((uint)get_global_id(1))
#define ID_Z ((uint)get_global_id(2))
#define I64 long
#define U64 ulong
#define U32 uint
#define CAST(type, value) ((type)(value))
#define BARRIER barrier(CLK_GLOBAL_MEM_FENCE)
#define SCRIBBLE(i, word) faults[i] = (word)
#define TEXT(literal) literal
#define HAS_BOOLS !PF_STRICT_OPENCL
#define HAS_STRINGS !PF_STRICT_OPENCL
#define HAS_SHAPES !PF_STRICT_OPENCL
#define HAS_DOUBLES PF_DETAIL_HAS_DOUBLE
