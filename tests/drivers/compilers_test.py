"""Gives kernel code to the compilers of GPUs, or to Clang held to their limits. Nothing runs."""

import os
import re
import shutil
import unittest
from pathlib import Path

from checking import HERE, BoundsTest

TESTS = HERE.parents[1]
BUILD = Path(os.environ["BUILD"])
INCLUDE = "-I" + os.environ["PLAINFAULT_INCLUDE"]
INTEL = TESTS.parent / "build/unpacked/intel-opencl-icd/usr"
CLANG = shutil.which("clang-14") or shutil.which("clang")
CONFORMANCE = "#include <plainfault/kernel.h>\n" + "".join(
    (TESTS / name).read_text() for name in ("backend/opencl/dialect.h", "conformance/kernels.inc")
)
BUILDS = ["", "-DPF_STRICT_OPENCL=1", "-DPF_REPORTING=0", "-cl-fast-relaxed-math"]


class Compilers(BoundsTest):
    def checked_copy(self, source, options=""):
        (self.folder / "original.cl").write_text(source)
        copy = self.plain([BUILD / "lib/plainfault/plainfault-rewriter", "original.cl", options])
        return copy.stdout

    def checked_cases(self):
        for path in sorted((HERE / "cases").glob("*.cl")):
            language = "-cl-std=CL3.0" if path.stem == "modern" else "-cl-std=CL1.2"
            macros = "-DPAST=(which==__LINE__) -DSCALE=2 -DTWICE(x)=(x+x) -DM_PI_F=3.14f"
            yield path.stem, self.checked_copy(path.read_text(), f"{language} {macros}"), language

    def clang(self, target, source, *options):
        if CLANG is None:
            self.skipTest("Clang is not installed")
        (self.folder / "k.cl").write_text(source)
        return self.execute(CLANG, "-target", target, "-cl-std=CL1.2", INCLUDE, *options, "k.cl")

    def as_nvidias(self, source, version=7):
        """Gives the errors, and the warnings of what is an error in Clang before version 9."""
        result = self.clang(
            "nvptx64-nvidia-nvcl",
            source,
            *(
                "-S",
                "-Wpedantic",
                "-include",
                "opencl-c.h",
                "-cl-no-stdinc",
                "-D__NV_CL_C_VERSION=120",
            ),
            *("-U__clang_major__", f"-D__clang_major__={version}"),
        )
        return re.findall(r"error: (.*)", result.stderr) + re.findall(
            "variadic macros", result.stderr
        )

    def test_intels_gpu_compiler_takes_the_checks_and_the_checked_copies(self):
        if not INTEL.exists():
            self.skipTest("scripts/setup all has not unpacked intel-opencl-icd")
        programs = [("conformance", CONFORMANCE, f"{INCLUDE} {each}") for each in BUILDS]
        for name, source, options in programs + list(self.checked_cases()):
            with self.subTest(name, options=options):
                (self.folder / "k.cl").write_text(source)
                result = self.execute(
                    *(INTEL / "bin/ocloc", "compile", "-device", "tgllp", "-file", "k.cl"),
                    *("-options", options),
                    LD_LIBRARY_PATH=str(next(INTEL.glob("lib/*/libocloc.so")).parent),
                )
                self.assertIn("Build succeeded.", result.stdout, result.stderr)

    def test_nvidias_limits_allow_strings_shapes_and_the_checked_copies(self):
        self.assertIn("variadic macros", self.as_nvidias(CONFORMANCE, 9))
        self.assertEqual(self.as_nvidias(CONFORMANCE + "#if !HAS_SHAPES\n#error\n#endif\n"), [])
        for name, source, language in self.checked_cases():
            if language == "-cl-std=CL1.2":
                self.assertEqual(self.as_nvidias(source), [], name)

    def test_nvidias_older_compiler_gets_a_clear_refusal(self):
        self.assertIn("need NVIDIA's driver 535 or later", self.as_nvidias(CONFORMANCE, 3)[0])

    def test_a_drivers_macros_are_learned_within_nvidias_limits(self):
        source = """kernel void k(global int* a, int n) {
#if defined(__NV_CL_C_VERSION) && defined(__NV_PAIR)
  const int both[] = {__NV_PAIR};
  a[both[n]] = 1;
#endif
}"""
        result = self.checked(
            f"launch(kernel(build({source!r})), [buffer([0]), 1], [1]); finish()",
            POCL_EXTRA_BUILD_FLAGS="-D__NV_CL_C_VERSION=120 -D__NV_PAIR=0,5",
            POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES="1",
            POCL_CACHE_DIR=str(self.folder / "built"),
        )
        self.assertEqual(result.faults, [(4, "write", "a")], result.stderr)
        given = [path.read_text() for path in (self.folder / "built").rglob("*.cl")]
        probes = [text for text in given if "kernel void pfb_macros(" in text]
        self.assertTrue(probes)
        for probe in probes:
            self.assertEqual(self.as_nvidias(probe), [])

    def test_an_index_before_a_local_array_is_negative_with_amds_32_bit_pointers(self):
        copy = self.checked_copy("kernel void k(local float* tile) { tile[-2] = 1; }")
        # The array is 16 bytes at address 4, so that the optimizer can work out the report.
        caller = "kernel void first(global uint* words) { k((local float*)4, words, 1, 16, 0); }"
        options = ["-nogpulib", "-O2", "-S", "-emit-llvm", "-o", "-"]
        code = self.clang("amdgcn-amd-amdhsa", f"#define static\n{copy}{caller}", *options).stdout
        self.assertRegex(code.split("@first(")[1], r"@pfb_report\(.* -8, i64 \w* ?4, ")


if __name__ == "__main__":
    unittest.main()
