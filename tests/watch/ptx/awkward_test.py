"""Kernels that could be called checked when they are not, or that a survived fault could hang."""

import tempfile
import unittest
from pathlib import Path

from ptx_harness import CLIENTS, CheckedTest, coverage, told, tool


class Awkward(CheckedTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.image = Path(folder.name, "awkward.ptx")
        source = CLIENTS / "awkward_kernels.cu"
        tool("nvcc", "-arch=sm_90", "-lineinfo", "-ptx", "-o", cls.image, source)

    def case(self, name):
        return self.watch(*self.script("awkward"), self.image, name)

    def assert_partly_checked(self, name, reason):
        result = self.case(name)
        self.assertEqual((result.stdout, told(result)), ("0 0\n", []))
        self.assertEqual(
            coverage(result).splitlines()[:2],
            [
                "plainfault: checked 0 of 1 CUDA kernel for out-of-bounds accesses",
                f'  left out "{name}": partly checked: {reason}',
            ],
        )

    def test_search_that_has_run_off_its_array_ends(self):
        result = self.case("search")
        [report] = told(result)
        self.assertEqual(
            report.splitlines()[1:3],
            ["  at       <search>", "  failed   at least 100,000 times, first in thread (0, 0, 0)"],
        )
        self.assertEqual(result.stdout, "700 0\n")

    def test_assert_traps_where_another_thread_waits_for_this_one(self):
        for name in "wait_with_fence", "wait_in_function", "wait_by_adding":
            with self.subTest(name):
                result = self.case(name)
                headline = told(result)[0].splitlines()[0]
                self.assertEqual(headline, "assert failed: threadIdx.x != 32")
                self.assertEqual(result.stdout, "710 710\n")

    def test_dropped_atomic_in_shared_memory_changes_no_other_element(self):
        self.assertEqual(self.case("count").stdout, "700 0 0 31\n")
        self.assert_twins_assemble("sm_90")

    def test_header_of_a_project_that_has_cuda_in_its_name_gets_its_own_line(self):
        header = self.folder / "cuda-ops" / "include" / "store.cuh"
        header.parent.mkdir(parents=True)
        header.write_text("__device__ inline void store(int* to) { *to = 1; }\n")
        source, image = self.folder / "put.cu", self.folder / "put.ptx"
        source.write_text(
            f'#include "{header}"\n'
            'extern "C" __global__ void put(int* out, long i) { store(out + 128 * i); }\n'
        )
        tool("nvcc", "-arch=sm_90", "-lineinfo", "-ptx", "-o", image, source)
        [report] = told(self.watch(*self.script("awkward"), image, "put"))
        self.assertEqual(report.splitlines()[1], f"  at       {header}:1")

    def test_error_goes_to_the_context_that_had_the_fault(self):
        self.assertEqual(self.case("two_contexts").stdout, "0 700 0\n")

    def test_loaded_pointer_is_not_called_checked_when_zero_is_added_to_it(self):
        reason = "some pointers are loaded from memory, or chosen among several"
        self.assert_partly_checked("loaded_row", reason)

    def test_shared_memory_that_is_not_checked_is_said(self):
        reason = "shared memory is not, where a generic address reaches it"
        self.assert_partly_checked("generic_shared", reason)
        reason = "functions that are not inlined are not, as with -G or __noinline__"
        self.assert_partly_checked("shared_in_function", reason)

    def test_neighbouring_allocations_are_wholly_checked(self):
        self.assertEqual(
            coverage(self.case("copy")),
            "plainfault: checked 1 of 1 CUDA kernel for out-of-bounds accesses\n  found    none\n",
        )

    def test_end_of_a_range_is_not_taken_for_the_next_allocation(self):
        reason = "a pointer is both the start of one allocation and the end of another"
        self.assert_partly_checked("flip", reason)


if __name__ == "__main__":
    unittest.main()
