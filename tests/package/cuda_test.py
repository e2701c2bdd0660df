"""An installed plainfault::cuda, in a program that uses another major version of CUDA."""

import os
import sys
import unittest

from harness import BUILD, CHECKOUT, CMAKE, Scratch

VERSION = os.environ.get("CUDA_VERSION", "")
MAJOR = VERSION.partition(".")[0]
OLD_RUNTIMES = list(CHECKOUT.glob("build/venvs/cuda12/lib/*/*/nvidia/*/lib/libcudart.so.12"))

PROJECT = """\
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)
find_package(plainfault REQUIRED COMPONENTS ${PARTS})
"""
PROGRAM = """\
#include <plainfault/cuda.hpp>
#include <iostream>
int main() try {
  plainfault::cuda::Stream stream;
} catch (const plainfault::DriverError& error) {
  std::cout << error.what() << '\\n';
  return 1;
}
"""


class AnotherCuda(Scratch):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "prefix"
        self.output_of(CMAKE, "--install", BUILD, "--prefix", self.prefix)

    def configure(self, part, *options, status=0):
        (self.folder / "CMakeLists.txt").write_text(PROJECT)
        options = f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DPARTS={part}", *options
        said = self.output_of(CMAKE, "-S", ".", "-B", "out", *options, status=status)
        return " ".join(said.split())

    def test_package_takes_the_toolkit_that_built_it(self):
        self.configure("cuda", f"-DCUDAToolkit_ROOT={os.environ['CUDA_ROOT']}")

    def test_package_refuses_another_major_version_and_still_offers_the_rest(self):
        other = f"{int(MAJOR) - 1}.4.131"
        finder = f"set(CUDAToolkit_FOUND TRUE)\nset(CUDAToolkit_VERSION {other})\n"
        (self.folder / "FindCUDAToolkit.cmake").write_text(finder)
        modules = f"-DCMAKE_MODULE_PATH={self.folder}"
        self.assertIn(
            f"plainfault::cuda needs CUDAToolkit {MAJOR} in place of {other}, "
            "which CMake did not find",
            self.configure("cuda", modules, status=1),
        )
        self.configure("plainfault", modules)

    @unittest.skipUnless(OLD_RUNTIMES, "CUDA 12's runtime is missing; scripts/setup all gets it")
    @unittest.skipIf(MAJOR == "12", "this build has CUDA 12 itself")
    def test_program_that_links_cuda_12_by_hand_is_told(self):
        (self.folder / "main.cpp").write_text(PROGRAM)
        [library] = self.prefix.rglob("libplainfault_cuda.a")
        runtime = OLD_RUNTIMES[0]
        includes = f"-I{self.prefix}/include", f"-I{os.environ['CUDA_ROOT']}/include"
        libraries = library, f"-L{library.parent}", "-lplainfault", runtime
        paths = f"-Wl,-rpath,{runtime.parent}:{library.parent}"
        self.output_of("c++", "-std=c++17", "-pthread", *includes, "main.cpp", *libraries, paths)
        self.assertEqual(
            self.output_of("./a.out", status=1),
            f"cannot use CUDA: plainfault was built with CUDA {VERSION}, and this program links "
            "the runtime of CUDA 12.9; build both with one major version\n",
        )


if __name__ == "__main__":
    if not VERSION:
        print("skipped: this build has no CUDA back end")
        sys.exit(77)
    unittest.main(verbosity=2)
