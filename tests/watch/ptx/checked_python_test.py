"""Unchanged programs of Triton, torch.compile and Numba under `plainfault run --check-ptx`."""

import tempfile
import unittest
from pathlib import Path
from unittest.mock import ANY

from cuda_harness import DOUBLES, mark, needs
from ptx_harness import TWIN_MARK, CheckedTest, coverage, outcomes, told

RIGHT = "gather softmax histogram matmul_half matmul_float embed view graph compiled"
FAR = (
    "{} of 4 bytes at offset 1099511627776 is out of bounds for argument {}, whose memory has "
    "512 bytes\n"
)
TWICE = "  failed   2 times, first in thread (70, 0, 0)\n"


@needs("triton")
class Triton(CheckedTest):
    @classmethod
    def setUpClass(cls):
        caches = tempfile.TemporaryDirectory()
        cls.addClassCleanup(caches.cleanup)
        cls.caches = Path(caches.name)

    def environment(self, **variables):
        own = {
            "TRITON_CACHE_DIR": str(self.caches / "triton"),
            "TORCHINDUCTOR_CACHE_DIR": str(self.caches / "inductor"),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            # Inductor would time its kernels, and so meet their faults as it compiles.
            "TORCHINDUCTOR_DETERMINISTIC": "1",
        }
        return super().environment(**own, **variables)

    def client(self, cases):
        return [*self.script("triton", with_runtime=True), *cases.split()]

    def test_right_kernels_keep_their_bits_and_no_cache_holds_a_twin(self):
        result = self.watch(*self.client(RIGHT))
        self.assertEqual(outcomes(result), dict.fromkeys(RIGHT.split(), "0 0 right"))
        self.assertEqual((result.returncode, told(result)), (0, []))
        self.assertGreaterEqual(self.record()["programs"]["checked"], 6)
        # This run loads what the watched one left in the caches.
        self.assertEqual(self.unwatched(*self.client(RIGHT)).stdout, result.stdout)
        cached = [file for file in self.caches.rglob("*") if file.suffix in (".ptx", ".cubin")]
        self.assertTrue(cached)
        self.assertEqual([file for file in cached if TWIN_MARK.encode() in file.read_bytes()], [])
        self.assert_twins_assemble("sm_90a")

    def test_faults_name_the_scripts_lines_and_the_device_goes_on(self):
        expected = {
            "neighbour": "0 0 right",
            "far_read": "700 0",
            "far_atomic": "700 0 right",
            "assert": "710 0",
            "wrap": "700 0" if DOUBLES else ANY,
            "padding": "0 0 right",
            "far_replay": "700 0",
            "compiled_assert": "710 0",
            "softmax": "0 0 right",
        }
        result = self.watch(*self.client(" ".join(expected)))
        self.assertEqual(outcomes(result), expected)
        neighbour, *others = told(result)
        # How many elements a thread stores at once is Triton's choice.
        self.assertRegex(
            neighbour,
            r"^write of \d+ bytes at offset 512 is out of bounds for argument 1, whose memory has "
            r"512 bytes\n  at       <fill>\n  failed   .*\n"
            r'  launch   "unmasked_fill", from run_neighbour \(<launch_neighbour>\)\n'
            r"  buffer   512 bytes, allocated in zeros \(<zeros>\)\n$",
        )
        self.assertEqual(
            others[:4],
            [
                FAR.format("read", 1)
                + "  at       <gather>\n"
                + TWICE
                + '  launch   "gather", from run_gather (<launch_gather>)\n'
                "  buffer   512 bytes, allocated in run_gather (<table>)\n",
                FAR.format("write", 2)
                + "  at       <histogram>\n"
                + TWICE
                + '  launch   "histogram", from run_histogram (<launch_histogram>)\n'
                "  buffer   512 bytes, allocated in zeros (<zeros>)\n",
                "assert failed: no such row\n  at       <assert>\n"
                + TWICE
                + '  launch   "embed", <launch_embed>\n',
                "read of 1 byte at offset -2147418112 is out of bounds for argument 1, whose "
                "memory has 2,149,580,800 bytes\n"
                "  at       <wrap>\n"
                "  failed   32 times, first in thread (0, 0, 0)\n"
                '  launch   "first_of_row", from run_wrap (<launch_wrap>)\n'
                "  buffer   2.0 GiB, allocated in run_wrap (<rows>)\n"
                "  overflow the offset looks like an index that passed 2^31: compute it in 64 "
                "bits\n",
            ],
        )
        padding, replay, *compiled = self.record()["faults"][5:]
        self.assertEqual(
            (padding["bounds"]["index"], padding["bounds"]["buffer_bytes"], padding["count"]),
            (400, 400, 28),
        )
        self.assertEqual((replay["kernel"], replay["count"]), ("lookup", 2))
        self.assertEqual(mark(replay["bounds"]["launched_from"]), "capture")
        self.assertIn(
            "assert failed: index out of bounds: 0 <= tmp0 < 100",
            [fault["message"] for fault in compiled],
        )


@needs("numba_cuda")
class Numba(CheckedTest):
    def test_right_kernels_keep_their_bits(self):
        client = *self.script("numba"), "gather", "sums"
        plain = self.unwatched(*client)
        result = self.watch(*client, options="--strict")
        self.assertEqual(outcomes(plain), {"gather": "0 0 right", "sums": "0 0 right"})
        self.assertEqual((result.returncode, result.stdout), (0, plain.stdout))
        self.assert_twins_assemble("sm_90a")

    def test_fault_is_survived_and_a_kernel_with_no_ptx_is_named(self):
        result = self.watch(*self.script("numba"), "far_read", "without_lines", "gather")
        self.assertEqual(
            outcomes(result), {"far_read": "700 0", "without_lines": "0 0", "gather": "0 0 right"}
        )
        # Numba passes seven words for an array, of which the fifth is its address.
        self.assertEqual(
            told(result),
            [
                FAR.format("read", 5)
                + "  at       <gather>\n"
                + TWICE
                + '  launch   "__main__::gather", from run_gather (<launch_gather>)\n'
                "  buffer   512 bytes, allocated in run_gather (<table>)\n"
            ],
        )
        self.assertEqual(
            coverage(result),
            "plainfault: checked 1 of 2 CUDA kernels for out-of-bounds accesses\n"
            '  left out "__main__::without_lines": no PTX came with the machine code\n'
            "  found    2 at 1 site\n",
        )


if __name__ == "__main__":
    unittest.main()
