"""Every command, where each path has spaces and accents, and where paths and text are hostile."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unicodedata
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
SAMPLES = TESTS / "samples/0.1"
HOSTILE = "é\x1b[2J\a\r\x9b\u202e!"
SHOWN = r"é\x1b[2J\x07\x0d\x9b\u202e!"

SHADER = """#version 450
#extension GL_GOOGLE_include_directive : require
#include "plainfault/kernel.h"
layout(local_size_x = 8) in;
PF_CHANNEL(faults, 0, 1, 7);
void main() { %s; }
"""

PROGRAM = """from opencl import *
import sys
launch(kernel(build(sys.argv[1])), [buffer([0])], [1]); finish()
"""


class Commands(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.root = Path(scratch.name) / "Zoë's dossier à 日本"
        prefix = cls.root / "préfixe installé"
        for part in ("bin", "lib/plainfault"):
            shutil.copytree(Path(os.environ["BUILD"], part), prefix / part)
        cls.program = prefix / "bin/plainfault"
        cls.environment = {
            **os.environ,
            "PYTHONPATH": str(TESTS / "watch/bounds"),
            # PoCL passes this path to a linker through a shell.
            "POCL_CACHE_DIR": f"{scratch.name}/driver",
        }
        for variable in ("TMPDIR", "HOME", "XDG_CACHE_HOME"):
            cls.environment[variable] = str(cls.root / f"{variable} é")
            os.mkdir(cls.environment[variable])

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ça va ", dir=self.root))

    def call(self, *words, status=0, given=b""):
        """Gives all that was printed, which must be UTF-8 with no control but newlines."""
        done = subprocess.run(
            [self.program, *words],
            input=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self.folder,
            env=self.environment,
            timeout=240,
        )
        text = done.stdout.decode()
        raw = {letter for letter in text if unicodedata.category(letter) in ("Cc", "Cf")}
        self.assertLessEqual(raw, {"\n"}, ascii(text))
        self.assertEqual(done.returncode, status, text)
        return text

    def run_kernel(self, source, *options, status):
        program = [sys.executable, "-B", "-c", PROGRAM, source]
        return self.call("run", *options, "--", *program, status=status)

    def compile(self, source, statement):
        source.parent.mkdir(exist_ok=True)
        source.write_text(SHADER % statement)
        words = ["--quiet", "-V", "-g", f"-I{TESTS.parent}/include", source, "-o", "brut é.spv"]
        subprocess.run([os.environ["GLSLANG"], *words], cwd=self.folder, check=True)

    def test_run_report_and_devices_take_awkward_paths(self):
        self.call("devices", "opencl-1.2", "--save", "télé phone.json")
        self.assertIn("name                  opencl-1.2\n", self.call("devices", "télé phone.json"))
        (self.folder / "noyau é.cl").write_text("kernel void k(global int* a) { a[9] = 1; }\n")
        source = '#line 1 "noyau é.cl"\n' + (self.folder / "noyau é.cl").read_text()
        options = ["--device-profile", "télé phone.json", "-o", "où ça.json", "--html", "é 1.html"]
        fault = 'is out of bounds for "a" with 1 element\n  at       k, noyau é.cl:1\n'
        self.assertIn(fault, self.run_kernel(source, *options, status=1))
        self.assertTrue(any(self.root.glob("XDG_CACHE_HOME é/plainfault/kernels/*")))
        self.assertIn("noyau é.cl", (self.folder / "é 1.html").read_text())
        self.assertIn(fault, self.call("report", "où ça.json"))
        self.assertEqual(
            self.call("report", "où ça.json", "--html", "é 2.html", "--source-dir", self.folder),
            'plainfault: wrote "é 2.html", with lines from 1 file:\n  noyau é.cl\n',
        )
        (self.folder / "règles à moi").write_text('file="noyau é.cl"\n')
        printed = self.run_kernel(source, "--suppressions", "règles à moi", status=0)
        self.assertIn("  found    none; 1 site suppressed\n", printed)

    def test_the_vulkan_layer_loads_from_an_awkward_prefix(self):
        subject = Path(os.environ["BUILD"], "tests/watch/run/vulkan_subject")
        if not subject.exists():
            self.skipTest("Vulkan was not found")
        self.assertEqual(
            self.call("run", "--", shutil.copy(subject, self.folder / "mon jeu é")),
            "plainfault: no allocation through CUDA, OpenCL or Vulkan was seen\n"
            "plainfault: Vulkan shaders are not checked for out-of-bounds accesses\n",
        )

    def test_decode_takes_an_awkward_path(self):
        firmware = shutil.copy(SAMPLES / "firmware.elf", self.folder / "micro é.elf")
        log = b"".join((SAMPLES / "firmware.log").read_bytes().splitlines(keepends=True)[:2])
        self.assertEqual(
            self.call("decode", firmware, given=log),
            "code 0\nerror: cannot broadcast (2, 3, 4) with (5, 4): 3 and 5 differ at axis -2\n",
        )

    def test_spirv_strips_an_awkward_prefix(self):
        made = []
        for folder in (self.folder / "é é shaders", self.folder / "mes données"):
            self.compile(folder / "a.comp", 'PF_REPORT_0(faults, "no")')
            options = ["--initializer", "mots é.inc", "--strip-prefix", f"{folder}/"]
            self.assertEqual(self.call("spirv", "brut é.spv", "-o", "fini é.spv", *options), "")
            made.append((self.folder / "mots é.inc").read_text())
        self.assertTrue(made[0] == made[1], "the folder was left in the checks")
        self.assertTrue(made[0].startswith("0x7230203,"))

    def test_a_hostile_argument_is_escaped_by_every_command(self):
        for words in [
            [HOSTILE],
            ["report", HOSTILE],
            ["report", f"--{HOSTILE}", SAMPLES / "record.json"],
            ["report", SAMPLES / "record.json", "--html", f"{HOSTILE}/page"],
            ["report", SAMPLES / "record.json", "--html", "page", "--source-dir", HOSTILE],
            ["devices", HOSTILE],
            ["devices", f"opencl:{HOSTILE}"],
            ["devices", "apple7", "--save", f"{HOSTILE}/a.json"],
            ["decode", HOSTILE],
            ["spirv", HOSTILE, "-o", "out"],
            ["run", "--output", f"{HOSTILE}/a.json", "--", "true"],
            ["run", "--suppressions", HOSTILE, "--", "true"],
            ["run", "--device-profile", HOSTILE, "--", "true"],
            ["run", "--memory-limit", HOSTILE, "--", "true"],
            ["run", "--fault-status", HOSTILE, "--", "true"],
        ]:
            with self.subTest(words=ascii(words)):
                self.assertIn(SHOWN, self.call(*words, status=2))
        self.assertIn(SHOWN, self.call("run", "--", HOSTILE, status=127))
        shutil.copy(SAMPLES / "firmware.elf", self.folder / HOSTILE)
        printed = self.call("decode", HOSTILE, given=b"@pf1abcdefgh\n", status=1)
        self.assertIn(f"could not be decoded with {SHOWN}\n", printed)

    def test_every_text_of_a_record_and_a_profile_is_escaped(self):
        def spoilt(name):
            def spoil(fields):
                texts = {key: HOSTILE for key, value in fields.items() if isinstance(value, str)}
                return fields | texts

            spoilt = json.loads((SAMPLES / name).read_text(), object_hook=spoil)
            (self.folder / HOSTILE).write_text(json.dumps(spoilt))
            return HOSTILE

        self.assertIn(f"error: {SHOWN}\n", self.call("report", spoilt("record.json"), HOSTILE))
        self.assertIn(SHOWN, self.call("report", HOSTILE, "--html", f"{HOSTILE}.html"))
        self.assertEqual(self.call("devices", spoilt("profile.json")).count(SHOWN), 2)

    def test_a_kernels_source_and_a_profiles_name_are_escaped_by_run(self):
        source = '#line 1 "\x1b[2J.cl"\nkernel void k(global int* a) { a[9] = 1; } // \x1b\a\u202e'
        self.assertIn(r"a[9] = 1; } // \x1b\x07\u202e", self.run_kernel(source, status=1))
        source = source.replace("a[9] = 1", "long n = (long)a; *(global int*)n = 1")
        self.assertIn(r"\x1b[2J.cl", self.run_kernel(source, status=0))
        profile = {"format": 1, "name": HOSTILE, "limits": {"max_allocation_bytes": 2}}
        (self.folder / "small.json").write_text(json.dumps(profile))
        self.assertIn(SHOWN, self.run_kernel(source, "--device-profile", "small.json", status=1))

    def test_a_shaders_format_is_escaped_by_spirv(self):
        self.compile(self.folder / "a.comp", 'PF_REPORT_0(faults, "\x1b[2J\\r{}")')
        printed = self.call("spirv", "brut é.spv", "-o", "out", status=2)
        self.assertIn(r'the format "\x1b[2J\x0d{}" has 1 {}, and the check has 0 values', printed)

    def test_input_that_never_ends_is_refused(self):
        for words, message in [
            (["report"], 'cannot read "/dev/zero": it is not JSON in UTF-8, at line 1'),
            (["devices"], 'cannot read "/dev/zero": it is not JSON in UTF-8, at line 1'),
            (
                ["spirv", "-o", "out"],
                "cannot read /dev/zero: it is larger than the limit of 16 MiB",
            ),
        ]:
            self.assertEqual(self.call(*words, "/dev/zero", status=2), f"plainfault: {message}\n")
        self.assertEqual(
            self.call("run", "--suppressions", "/dev/zero", "--", "true", status=2),
            "plainfault: cannot read /dev/zero: it is larger than the limit of 1 MiB\n",
        )


if __name__ == "__main__":
    unittest.main()
