"""How programs find the driver, with NVIDIA's own library where there is no GPU to start it on."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

from cuda_harness import DOUBLES, ClientTest
from harness import SUBJECTS

NVIDIA = Path(os.environ["NVIDIA_DRIVER"])
LOOK_UPS = [
    sys.executable,
    Path(__file__).with_name("look_ups.py"),
    Path(os.environ["CUDA_HEADERS"], "cudaTypedefs.h"),
]
LAYER = "libplainfault_layer.so"
BY_NAME = [
    "loader_linked linked",
    "loader_runpath linked",
    "loader open libcuda.so.1",
    "loader open libcuda.so",
    "loader deep libcuda.so.1",
    "loader global libcuda.so.1",
    "loader apart libcuda.so.1",
]
UNWATCHED = (
    'plainfault: CUDA was not watched in "{}", which found the driver by another path. If a script '
    "sets LD_LIBRARY_PATH, put `plainfault run` after that. Otherwise have it load libcuda.so.1 by "
    "name, with no RPATH\n"
)


def words_of(way):
    program, *arguments = way.split(maxsplit=2)
    return [SUBJECTS / program, *arguments]


class Loading(ClientTest):
    driver = DOUBLES

    def environment(self, **variables):
        return super().environment(**{"LD_LIBRARY_PATH": str(self.driver), **variables})

    def unwatched(self, *words, **variables):
        variables = self.environment(**variables)
        return subprocess.run(words, env=variables, capture_output=True, text=True)

    def compare(self, *words):
        """It must get the same answers. Gives the run, and the file that has cuLaunchKernel."""
        plain, result = self.unwatched(*words), self.watch(*words)
        answers, file = result.stdout.splitlines()
        self.assertEqual((result.returncode, answers), (0, plain.stdout.splitlines()[0]), words)
        return result, Path(file).name

    def test_program_that_loads_it_by_name_gets_the_front(self):
        for way in BY_NAME:
            result, file = self.compare(*words_of(way))
            self.assertEqual(file, LAYER, way)
            self.assertNotIn("not watched", result.stderr)
            if self.driver == DOUBLES:
                self.assertEqual(self.peak_and_live(), (1 << 20, 1 << 20))

    def test_program_that_gets_past_the_front_is_named(self):
        ways = {
            "loader_rpath": words_of("loader_rpath linked"),
            "loader": words_of(f"loader open {self.driver}/libcuda.so.1"),
            "loader_linked": ["env", f"LD_LIBRARY_PATH={self.driver}", *words_of(BY_NAME[0])],
        }
        for name, words in ways.items():
            result, file = self.compare(*words)
            self.assertEqual(file, "libcuda.so.1")
            self.assertIn(UNWATCHED.format(name), result.stderr)

    def test_no_cuda_leaves_the_driver_alone(self):
        words = words_of(BY_NAME[0])
        self.assertEqual(
            self.watch(*words, options="--no-cuda").stdout, self.unwatched(*words).stdout
        )


@unittest.skipUnless(
    NVIDIA.exists(), "NVIDIA's driver library is missing; scripts/setup all gets it"
)
class NvidiasDriver(Loading):
    driver = NVIDIA

    def environment(self, **variables):
        return super().environment(CUDA_VISIBLE_DEVICES="", **variables)

    def test_each_look_up_gives_the_same_function_or_its_hook(self):
        plain = json.loads(self.unwatched(*LOOK_UPS).stdout)
        watched = json.loads(self.watch(*LOOK_UPS).stdout)
        hooked = {asked for asked, answer in watched.items() if answer["file"].endswith(LAYER)}
        for asked, answer in watched.items():
            if asked not in hooked:
                self.assertEqual(answer, plain[asked], asked)
            # The hooks of functions that older drivers lack are not exported.
            elif answer["symbol"]:
                self.assertEqual(answer, {**plain[asked], "file": answer["file"]}, asked)
        for name in "cuMemAlloc", "cuLaunchKernel", "cuLaunchKernelEx", "cuCtxSynchronize":
            self.assertLessEqual({f"{name} 13000 {flags}" for flags in range(3)}, hooked)
        self.assertNotIn("cuGetExportTable 13000 0", hooked)

    def test_double_chooses_the_same_variants(self):
        theirs = json.loads(self.unwatched(*LOOK_UPS).stdout)
        ours = json.loads(self.unwatched(*LOOK_UPS, LD_LIBRARY_PATH=DOUBLES).stdout)
        defined = {asked: answer["symbol"] for asked, answer in ours.items() if answer["symbol"]}
        self.assertGreater(len(defined), 500)
        self.assertEqual(defined, {asked: theirs[asked]["symbol"] for asked in defined})

    @unittest.skipUnless((SUBJECTS / "nvcc_static").exists(), "nvcc cannot build a program here")
    def test_nvidias_runtimes_get_the_same_error(self):
        path = f"{NVIDIA}:{os.environ['CUDA_RUNTIME']}"
        for program in "nvcc_static", "nvcc_shared":
            plain = self.unwatched(SUBJECTS / program, "memory", LD_LIBRARY_PATH=path)
            result = self.watch(SUBJECTS / program, "memory", LD_LIBRARY_PATH=path)
            self.assertEqual((result.returncode, result.stdout), (3, plain.stdout))
            self.assertRegex(
                result.stderr,
                r"\nplainfault: CUDA failed to start: cuInit gave CUDA_ERROR_\w+ \(\d+\); if it "
                r"starts without plainfault, try --no-cuda\n",
            )


class NoDriver(ClientTest):
    def test_program_gets_the_error_that_it_would_have_got(self):
        variables = self.environment(LD_LIBRARY_PATH="", CUDA_VISIBLE_DEVICES="")
        for words in words_of("loader open libcuda.so.1"), words_of("nvcc_static memory"):
            if words[0].exists():
                plain = subprocess.run(words, env=variables, capture_output=True, text=True)
                result = self.wrap("", *words, env=variables)
                self.assertEqual(
                    (result.returncode, result.stdout.splitlines()[0]),
                    (plain.returncode, plain.stdout.splitlines()[0]),
                )


if __name__ == "__main__":
    unittest.main()
