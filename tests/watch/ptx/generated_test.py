"""Seeded kernels, with and without a planted fault. The interpreter's log says what is true."""

import os
import unittest
from collections import defaultdict

from clients.generator import THREADS, Program
from ptx_harness import CheckedTest, read_log, rows, tool

SEED = int(os.environ.get("PLAINFAULT_TEST_SEED", "1"))


def global_thread(stray):
    return stray["block"][0] * THREADS + stray["thread"][0]


def expected_faults(kernel, strays):
    """The report may show any of the lowest thread's accesses."""
    lowest = min(map(global_thread, strays))
    return [fault_of(kernel, each, len(strays)) for each in strays if global_thread(each) == lowest]


def fault_of(kernel, first, count):
    fault = {
        "line": kernel.line,
        "access": "read" if first["access"] == "read" else "write",
        "count": count,
        "thread": global_thread(first),
        "bytes": first["bytes"],
    }
    if first["space"] == "shared":
        return {**fault, "buffer": "shared"}
    pointer = kernel.pointers[first["parameter"] - 1]
    name = f"argument {first['parameter'] + 1}"
    return {
        **fault,
        "buffer": f"the pointer at byte {first['member']} of {name}" if pointer.in_struct else name,
        "offset": first["offset"],
        "size": first["size"],
    }


def found_fault(fault):
    bounds = fault["bounds"]
    found = {
        "line": fault["line"],
        "access": fault["access"],
        "count": fault.get("count", 1),
        "thread": fault["check"]["thread"]["x"],
        "bytes": bounds["access_bytes"],
    }
    if not fault["buffer"].startswith(("argument", "the pointer")):
        return {**found, "buffer": "shared"}
    return {
        **found,
        "buffer": fault["buffer"],
        "offset": bounds["index"],
        "size": bounds["buffer_bytes"],
    }


class Optimized(CheckedTest):
    options, count, least_found = "-lineinfo", 60, 0.7

    def client(self, mode):
        self.program = Program(SEED, self.count)
        source, image = self.folder / "generated.cu", self.folder / "generated.ptx"
        source.write_text(self.program.source)
        tool("nvcc", "-ptx", "-arch=sm_80", "-w", self.options, source, "-o", image)
        return [*self.script("generated"), image, str(SEED), str(self.count), mode]

    def test_right_kernels_get_no_report_and_keep_their_bits(self):
        client = self.client("right")
        plain, strays = self.strays(*client)
        result = self.watch(*client)
        self.assertEqual((strays, self.record()["faults"]), ([], []))
        self.assertEqual((result.returncode, result.stdout), (0, plain.stdout))
        self.assert_twins_assemble("sm_80", "sm_90")

    def test_planted_fault_is_reported_as_it_happened_or_its_kernel_is_named(self):
        client = self.client("planted")
        plain, log = self.strays(*client)
        # A fault in what is left out must not lose the context for the kernels after it.
        twins_log = self.folder / "twins"
        result = self.watch(*client, CUDA_DOUBLE_RUN_PTX="lenient", CUDA_DOUBLE_STRAY_LOG=twins_log)
        unmapped = {each["kernel"] for each in read_log(twins_log) if not each["mapped"]}
        strays, faults = defaultdict(list), defaultdict(list)
        for stray in log:
            strays[stray["kernel"]].append(stray)
        for fault in self.record()["faults"]:
            faults[fault["kernel"]].append(found_fault(fault))
        left_out = {
            name for gap in self.record()["programs"].get("gaps", []) for name in gap["kernels"]
        }
        for kernel in self.program.kernels:
            own = strays[kernel.name]
            # The threads that the shift takes out of bounds may all skip the statement.
            if (kernel.name in left_out or not own) and not faults[kernel.name]:
                continue
            with self.subTest(
                kernel.name, source=self.program.lines[kernel.line - 1], shift=kernel.shift
            ):
                self.assertIn(
                    faults[kernel.name], [[each] for each in expected_faults(kernel, own)]
                )
                self.assertNotIn(kernel.name, unmapped)
                if all(stray["mapped"] for stray in own):
                    self.assertEqual(rows(result)[kernel.name], rows(plain)[kernel.name])
                else:
                    self.assertEqual(rows(result)[kernel.name].split()[:2], ["700", "0"])
        self.assertGreaterEqual(sum(map(bool, faults.values())), self.least_found * self.count)


class Debug(Optimized):
    options, count, least_found = "-G", 30, 0.25


if __name__ == "__main__":
    unittest.main()
