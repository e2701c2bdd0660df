"""The parts, in the order in which they run. kit/CMakeLists.txt lists the files that they use."""

from .checks import Benchmark, GoogleTest, Prints, Pytest, Starts
from .job import KIT, kit_variables
from .part import Part

FILLS_THE_GPU = "CudaAllocator.*"
TIMED = "over_unchecked|flood|^cuda/"
ONE_TIMED = "(nll_loss|geometric_mean)/over_unchecked"

GATHER = str(KIT / "examples/python/cupy_gather.py")
GATHERED = (
    r"index 100 at position 2 is out of bounds for dimension 0 with size 100\n"
    r"  at       gather, gather.cu:5\n"
    r"  failed   once, in thread \(%d, 0, 0\)\n"
    r'  launch   #1 "embedding"\n'
    r"\[3.0, 5.0, 99.0\]"
)
REPLAYED = (
    r"token 17 is fine\n"
    r"error: index 50256 is out of bounds for dimension 0 with size 32000\n(  .*\n)+"
    r"token 42 is fine\n"
    r'error: cannot allocate "scores" float16\(32, 131072, 131072\): it needs 1.0 TiB'
)
MARKERS = [(["bin/cuda_markers", "cost"], r"200000 cycles graph marker every 16: ")] + [
    (["bin/cuda_markers", mode, fault], f"{mode} {fault}: cudaError")
    for mode in ("plain", "pdl", "streams", "graph")
    for fault in ("read", "write", "assert")
]

EXTENSION = "tests/python/torch/extension_test.py"
ONLY_COMPILED = ["-opython_files=compiled_*test.py", "-pgpu_kit.require_cuda"]
NOT_ELSEWHERE = [f"--ignore={KIT / EXTENSION}", "--ignore-glob=*/compiled_*test.py"]
EXPLAIN = ["python", str(KIT / "bench/python/torch/explain.py"), "--device"]

SPEED = ["python", "-m", "gpu_kit.run_speed"]
SPEED_ENDS = "blocking over named"
OVER_DOUBLES = {
    "CUDA_DOUBLES": str(KIT / "doubles"),
    "CUDA_VISIBLE_DEVICES": "0,1",
    "LD_LIBRARY_PATH": f"{KIT}/doubles:{KIT}/doubles/runtime:{kit_variables()['LD_LIBRARY_PATH']}",
}
INTERPRETED = {**OVER_DOUBLES, "CUDA_DOUBLE_RUN_PTX": "1", "CUDA_DOUBLE_DEVICE_MIB": "4096"}
VERDICTS = ["python", "-m", "gpu_kit.sanitizer"]
VERDICTS_SAY = r"nvcc +right kernels +none (.*\n)+triton +right kernels +none "
PTX_SPEED = ["python", "-m", "gpu_kit.ptx_speed"]
PTX_SPEED_ENDS = "compute-sanitizer over checked"


def watched(name: str, rehearsed: str = "") -> tuple[Pytest, Pytest]:
    """One of the tests of `plainfault run` on the GPU, and those of it that a rehearsal repeats."""
    path = f"tests/watch/cuda/{name}_test.py"
    variables = {
        "PLAINFAULT": str(KIT / "bin/plainfault"),
        "PLAINFAULT_PACKAGE": str(KIT / "python"),
        "SUBJECTS": str(KIT / "programs"),
        "CUDA_RUNTIME": str(KIT / "programs"),
    }
    return (
        Pytest(path, variables=variables),
        Pytest(path, ["-k", rehearsed], variables={**variables, **OVER_DOUBLES}),
    )


# fmt: off
PARTS = [
    Part("cuda", "both conformance suites, streams and graphs on CUDA", "cuda", 110,
         GoogleTest(["bin/cuda_gpu_test", "bin/device_checks_gpu_test"], f"-{FILLS_THE_GPU}"),
         GoogleTest(["bin/cuda_double_test", "bin/device_checks_double_test"], f"-{FILLS_THE_GPU}"),
         shares=True),
    Part("vulkan", "both conformance suites and the stream's tests on Vulkan", "vulkan", 110,
         GoogleTest(["bin/vulkan_test"], shards=12), shares=True),
    Part("opencl", "both conformance suites and the stream's tests on OpenCL", "opencl", 110,
         GoogleTest(["bin/opencl_test", "bin/opencl_allocator_test"]), shares=True, optional=True),
    Part("cupy", "a checked kernel that CuPy launches", "cupy", 60,
         Prints([(["python", GATHER], GATHERED % 2)]),
         Prints([(["python", "-m", "gpu_kit.without_cupy", GATHER], GATHERED % 0)]), shares=True),
    Part("extension", "builds the PyTorch extension with nvcc, and runs it", "torch", 110,
         Pytest(EXTENSION, ["-k", "cuda"], may_skip=False),
         Pytest(EXTENSION, ["-k", "cuda"]), shares=True),
    Part("no-edit", "plainfault run on four faulty PyTorch scripts", "torch", 110,
         Pytest("tests/python/no_edit/scripts_test.py"), shares=True),
    Part("torch-compile", "the tests of torch.compile, with their tensors on CUDA", "torch", 110,
         Pytest("tests/python/torch", [*ONLY_COMPILED, "-k", "not counted_and_limited"]),
         Pytest("tests/python/torch", [*ONLY_COMPILED, "-k", "own_module"]), shares=True),
    Part("run-python", "plainfault run on cuda-bindings, Numba, Triton, CuPy and JAX", "cuda", 110,
         *watched("python_clients", "Bindings"), shares=True),
    Part("run-torch", "plainfault run on PyTorch, and cuBLAS's launches against CUPTI", "cuda", 110,
         *watched("pytorch", "not_segments or embedding"), shares=True),
    Part("ptx-nvcc", "plainfault run --check-ptx on an nvcc program", "cuda", 110,
         *watched("checked_nvcc", "Optimized"), shares=True),
    Part("ptx-python", "the same on Triton, torch.compile and Numba", "cuda", 110,
         *watched("checked_python", "right_kernels"), shares=True),
    Part("ptx-verdicts", "the same faults, with compute-sanitizer's verdicts", "cuda", 110,
         Prints([(VERDICTS, VERDICTS_SAY)], are_figures=True),
         Prints([([*VERDICTS, "--rehearse"], VERDICTS_SAY)], True, INTERPRETED), shares=True),
    Part("cuda-memory", "real out-of-memory errors", "cuda", 10,
         GoogleTest(["bin/cuda_gpu_test"], FILLS_THE_GPU, shards=1),
         GoogleTest(["bin/cuda_double_test"], FILLS_THE_GPU, shards=1)),
    Part("example", "the example in which one replay of a CUDA graph fails", "cuda", 5,
         Prints([(["bin/cuda_graph"], REPLAYED)]),
         Starts("bin/cuda_graph")),
    Part("bench-cuda", "times checks, assert and printf against no checks", "cuda", 20,
         Benchmark("bin/cuda_kernels", TIMED),
         Starts("bin/cuda_kernels")),
    Part("bench-vulkan", "times checks against no checks on Vulkan", "vulkan", 20,
         Benchmark("bin/vulkan_kernels", TIMED),
         Benchmark("bin/vulkan_kernels", ONE_TIMED)),
    Part("bench-opencl", "times checks against no checks on OpenCL", "opencl", 20,
         Benchmark("bin/opencl_kernels", TIMED),
         Benchmark("bin/opencl_kernels", ONE_TIMED), optional=True),
    Part("bench-torch", "times PyTorch inside explain", "torch", 40,
         Prints([([*EXPLAIN, "cuda"], "explain")], are_figures=True),
         Prints([([*EXPLAIN, "cpu", "--quick"], "explain")], are_figures=True)),
    Part("bench-run", "times PyTorch under plainfault run, and with blocking launches", "cuda", 35,
         Prints([(SPEED, SPEED_ENDS)], are_figures=True),
         Prints([([*SPEED, "--rehearse"], SPEED_ENDS)], True, OVER_DOUBLES)),
    Part("torch", "the tests of plainfault.torch, with their tensors on CUDA", "torch", 95,
         Pytest("tests/python/torch", [*NOT_ELSEWHERE, "-pgpu_kit.require_cuda"])),
    Part("bench-ptx", "times kernels with --check-ptx, and under compute-sanitizer", "cuda", 40,
         Prints([(PTX_SPEED, PTX_SPEED_ENDS)], are_figures=True),
         Prints([([*PTX_SPEED, "--rehearse"], PTX_SPEED_ENDS)], True, INTERPRETED)),
    # Last, since they make the GPU fault many times.
    Part("run-nvcc", "plainfault run on an nvcc program with a fault at launch 37", "cuda", 30,
         *watched("nvcc")),
    Part("markers", "times a marker after each launch, and shows which one it blames", "cuda", 25,
         Prints(MARKERS, are_figures=True),
         Starts("bin/cuda_markers", "cudaError")),
]
# fmt: on
