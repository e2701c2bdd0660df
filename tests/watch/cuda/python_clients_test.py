"""Unchanged Python programs that drive CUDA themselves."""

import subprocess
import unittest

from cuda_harness import AT_37, ClientTest, needs, on_gpu, pointers

FULL = (
    "plainfault: error: cannot allocate a buffer: it needs 896.0 MiB, and other allocations "
    "leave 704.0 MiB of 1.0 GiB\n"
    "  short    by 192.0 MiB, for this request alone\n"
    "  driver   cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY (2)\n"
    "  in use   256.0 MiB of TOTAL; 64.0 MiB more is held elsewhere\n"
    "  holders  256.0 MiB in 1 allocation, from <module> (<weights>)\n"
    "  stack    <module> (<cache>)\n"
)
NOTICED = (
    "  driver   cuCtxSynchronize gave CUDA_ERROR_ILLEGAL_ADDRESS (700), in <module> (<wait>)\n"
)


@needs("cuda")
class Bindings(ClientTest):
    def test_holders_are_the_scripts_lines(self):
        result = self.watch(*self.python("bindings", "memory"))
        self.assert_ended(result, "CUDA_ERROR_OUT_OF_MEMORY")
        self.assert_full(result, "weights")
        self.assert_report(result, FULL)

    def test_launch_is_named_on_either_default_stream(self):
        for per_thread, stream in ("0", "the default stream"), ("1", "a thread's default stream"):
            variables = {"CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM": per_thread}
            result = self.watch(*self.python("bindings", "lost"), fault=AT_37, **variables)
            self.assert_ended(result, "CUDA_ERROR_ILLEGAL_ADDRESS")
            self.assertEqual(pointers(self.assert_named_37("move")), [("live", 64, "weights")])
            self.assert_report(
                result,
                'plainfault: error: an illegal address in launch 37, "move", lost the CUDA '
                "context\n"
                f"  launch   grid (37, 1, 1), block (32, 1, 1), on {stream}\n"
                "  stack    <module> (<launch>)\n"
                "  argument 1: 0, which is null if it is a pointer\n"
                "           2: offset 64 in 256.0 MiB from <module> (<weights>)\n" + NOTICED,
            )


@needs("numba_cuda")
class Numba(ClientTest):
    def test_failure_is_told_once_though_numba_tries_again(self):
        result = self.watch(*self.python("numba", "memory"))
        self.assert_ended(result, "CudaAPIError")
        self.assert_full(result, "weights")
        self.assert_report(result, FULL)

    def test_launch_is_named_with_its_array(self):
        result = self.watch(*self.python("numba", "lost"), fault=AT_37)
        self.assertEqual(result.returncode, 3)
        work = self.assert_named_37("__main__::gather")
        self.assertEqual(pointers(work), [("live", 0, "weights")])


@needs("triton")
class Triton(ClientTest):
    # Its cache is empty, so it links its own module with the driver while it is watched.
    def test_launch_is_named_with_its_tensors(self):
        result = self.watch(*self.python("triton", with_runtime=True), fault=AT_37)
        self.assert_ended(result, "True")
        work = self.assert_named_37("gather")
        self.assertEqual(pointers(work), [("live", 64, "table"), ("live", 0, "out")])


@on_gpu
@needs("cupy")
class CuPy(ClientTest):
    def test_holders_are_the_scripts_lines(self):
        result = self.watch(*self.python("cupy", "memory"))
        self.assert_ended(result, "OutOfMemoryError")
        self.assert_full(result, "weights")

    def test_launch_is_named_with_its_array(self):
        self.assertEqual(self.watch(*self.python("cupy", "lost")).returncode, 3)
        self.assertEqual(pointers(self.assert_named_37("gather")), [("live", 0, "weights")])


@on_gpu
@needs("jax")
class Jax(ClientTest):
    def run_jax(self, scenario, **settings):
        settings["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        result = self.watch(*self.python("jax", scenario), **settings)
        if result.returncode == 4:
            client, variables = self.python("jax", "healthy"), self.environment()
            variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
            if subprocess.run(client, env=variables).returncode == 4:
                self.skipTest("this JAX does not use CUDA")
        return result

    def test_result_is_right_and_its_memory_is_seen(self):
        result = self.run_jax("healthy")
        self.assertEqual((result.returncode, result.stdout), (0, "2000.0\n"))
        self.assertGreaterEqual(self.peak_and_live()[0], 256 << 20)
        self.assertEqual(self.record()["faults"], [])

    # XLA's own pool would refuse the request without asking the driver.
    def test_request_past_the_limit_is_explained(self):
        options = "--memory-limit 2GiB"
        result = self.run_jax("memory", options=options, XLA_PYTHON_CLIENT_ALLOCATOR="platform")
        self.assert_ended(result, "True")
        self.assertEqual(set(self.verdicts()), {"budget"})


if __name__ == "__main__":
    unittest.main()
