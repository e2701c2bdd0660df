"""Seeded kernels of CUDA C++ that stay in bounds, and reach both ends of their buffers.

One statement of each has `shift` added to its index. A shift of 0 is right, and any other plants a
fault on that line. The generator does not say what the fault does: the interpreter's log says."""

import random
from dataclasses import dataclass

BLOCKS, THREADS, SHARED_FLOATS = 2, 64, 64
# Those that are a multiple of 512 end where the next begins.
BUFFER_BYTES = [1024, 512, 400, 2048, 1040, 48, 1536, 784]
TYPES = {"char": 1, "short": 2, "int": 4, "float": 4, "double": 8, "float4": 16}

PRELUDE = """\
#include <cuda_pipeline_primitives.h>
template <class T> struct Span { int tag; T* data; };
template <class T> __device__ __forceinline__ float number(T x) { return x; }
__device__ __forceinline__ float number(float4 x) { return x.x + x.y + x.z + x.w; }
template <class T> __device__ __forceinline__ T made(int x) { return T(x); }
template <> __device__ __forceinline__ float4 made(int x) { return {1.0f * x, 1, 2, 3}; }
extern __shared__ float4 dynamic[];
"""

# In these, {p} points at {n} elements of {T}, and {i} is an index that covers them all.
STATEMENTS = [
    "sum += number({p}[{i}]);",
    "{p}[{i}] = made<{T}>(t);",
    "if (t % 3 != 1) {p}[{i}] = made<{T}>(t);",
    "for (int k = 0; k < rounds; ++k) sum += number({p}[{i} - k * zero]);",
    "{{ {T}* q = {p} + {i}; for (int k = 0; k < rounds; ++k, q += zero) sum += number(*q); }}",
    "{{ {T}* end = {p} + {n}; sum += number(end[{i} - {n}]); }}",
    "{{ {T}* before = {p} - 1; before[{i} + 1] = made<{T}>(t); }}",
    "sum += number(*({T}*)((char*){p} + ({i}) * (long long)sizeof({T})));",
    "sum += number(*({T}*)(((unsigned long long){p} + ({i}) * sizeof({T})) & ~(sizeof({T}) - 1)));",
    "sum += number({helper}_read({p}, {i}));",
    "{helper}_write({p}, {i}, made<{T}>(t));",
    "sum += number(*(t % 2 ? {p} + {i} : ({T}*){other}));",
]
FOR_TYPE = {
    "int": ["atomicMax(&{p}[{i}], t);", "sum += atomicCAS(&{p}[{i}], t, 1) & 7;"],
    "float": ["atomicAdd(&{p}[{i}], 1.0f);", "sum += ((volatile float*){p})[{i}];"],
    "double": ["sum += atomicAdd(&{p}[{i}], 1.0);"],
    "float4": [
        "__pipeline_memcpy_async(&staged[threadIdx.x], &{p}[{i}], 16); __pipeline_commit(); "
        "__pipeline_wait_prior(0); sum += number(staged[threadIdx.x]);"
    ],
}
IN_SHARED = [
    "((float*)dynamic)[{i}] = t;",
    "sum += ((float*)dynamic)[{i}];",
    "atomicAdd((float*)dynamic + {i}, 1.0f);",
]
BETWEEN = ["", "", "__syncthreads();", "sum += __shfl_xor_sync(~0u, sum, 1);"]
INDICES = [
    "(t * {n} + {n} - 1) / 128 * (t != 0)",
    "{n} - 1 - t * ({n} - 1) / 127",
    "(long long)(t == 77 ? {n} - 1 : t % {n})",
]


@dataclass
class Pointer:
    name: str
    type: str
    buffer: int
    skipped: int
    """The elements of the buffer that come before the pointer."""
    in_struct: bool

    @property
    def count(self):
        return BUFFER_BYTES[self.buffer] // TYPES[self.type] - self.skipped

    @property
    def declaration(self):
        return f"Span<{self.type}> {self.name}" if self.in_struct else f"{self.type}* {self.name}"

    @property
    def expression(self):
        return f"{self.name}.data" if self.in_struct else self.name


@dataclass
class Kernel:
    name: str
    pointers: list
    shift: int = 0
    line: int = 0
    """Of the statement that is shifted, or of the helper that makes its access."""


class Program:
    def __init__(self, seed, count):
        self.random = random.Random(seed)
        self.lines = PRELUDE.splitlines()
        self.kernels = [self.add_kernel(f"kernel{number}") for number in range(count)]
        self.source = "\n".join(self.lines) + "\n"

    def add(self, line):
        self.lines.append(line)
        return len(self.lines)

    def add_helpers(self, name):
        head = f"template <class T> __device__ {self.random.choice(['', '__noinline__'])}"
        return {
            "_read(": self.add(f"{head} T {name}_read(T* p, long long i) {{ return p[i]; }}"),
            "_write(": self.add(
                f"{head} void {name}_write(T* p, long long i, T x) {{ p[i] = x; }}"
            ),
        }

    def statement(self, kernel, shifted):
        """Gives its text, and the shifts that would plant a fault."""
        choose = self.random.choice
        suffix = " + shift" if shifted else ""
        if self.random.random() < 0.12:
            index = choose(INDICES).format(n=SHARED_FLOATS) + suffix
            return choose(IN_SHARED).format(i=index), [1, 5, 4000]
        p, other = self.random.sample(kernel.pointers, 2)
        index = choose(INDICES).format(n=p.count) + suffix
        text = choose(STATEMENTS + 2 * FOR_TYPE.get(p.type, [])).format(
            p=p.expression, T=p.type, n=p.count, i=index, helper=kernel.name, other=other.expression
        )
        return text, [3, 3, -p.skipped - 3, p.count + 700, 1 << 36, -(1 << 36)]

    def add_kernel(self, name):
        pointers = [
            Pointer(f"p{number}", self.random.choice(list(TYPES)), buffer, 0, number == 1)
            for number, buffer in enumerate(self.random.sample(range(1, len(BUFFER_BYTES)), 3))
        ]
        pointers[2].skipped = self.random.choice([0, 16 // TYPES[pointers[2].type]])
        kernel = Kernel(name, pointers)
        helpers = self.add_helpers(name)
        declarations = ", ".join(pointer.declaration for pointer in pointers)
        self.add(f'extern "C" __global__ void {name}(float* out, {declarations}, long long shift,')
        self.add("    int rounds, int zero) {")
        self.add(f"  __shared__ float4 staged[{THREADS}];")
        self.add("  const int t = blockIdx.x * blockDim.x + threadIdx.x;")
        self.add("  float sum = ((float*)dynamic)[threadIdx.x] = 1;")
        count = self.random.randint(2, 6)
        planted = self.random.randrange(count)
        for number in range(count):
            text, shifts = self.statement(kernel, number == planted)
            line = self.add(f"  {text}")
            if number == planted:
                kernel.shift = self.random.choice(shifts)
                kernel.line = next((at for call, at in helpers.items() if call in text), line)
            self.add(f"  {self.random.choice(BETWEEN)}")
        self.add("  out[t] = sum + ((volatile float*)dynamic)[threadIdx.x];")
        self.add("}")
        return kernel
