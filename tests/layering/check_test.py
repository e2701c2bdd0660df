"""Each rule fails on a tree that breaks it."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).with_name("check.py")
PUBLIC = "include/plainfault"
PRIVATE_HEADERS = [
    f"src/{name}.hpp"
    for name in (
        *("memory/array", "backend/cuda/status", "watch/journal/events", "watch/collector/code"),
        *("watch/layer/journal", "watch/layer/opencl/ask", "instrument/opencl_c/writer"),
    )
]

BROKEN_INCLUDES = [
    (f"{PUBLIC}/kernel/a.h", "<plainfault/core/text.hpp>", "kernel may not use core"),
    (f"{PUBLIC}/check.hpp", "<plainfault/plainfault.h>", "core may not use memory"),
    ("src/fault/a.cpp", '"memory/array.hpp"', "fault may not use memory"),
    ("src/fault/a.cpp", "<memory/array.hpp>", "fault may not use memory"),
    ("src/fault/a.cpp", '"../memory/array.hpp"', "fault may not use memory"),
    ("src/memory/a.cpp", "<plainfault/cpu.hpp>", "memory may not use backend/cpu"),
    ("src/backend/cpu/a.cpp", "<plainfault/record.hpp>", "backend/cpu may not use record"),
    (
        "src/backend/metal/a.mm",
        '"backend/cuda/status.hpp"',
        "backend/metal may not use backend/cuda",
    ),
    *(
        (
            f"{'' if user == 'python' else 'src/'}{user}/a.cpp",
            f'"{used}/{file}.hpp"',
            f"{user} may not use {used}",
        )
        for user, used, file in [
            ("python", "watch/journal", "events"),
            ("watch/layer", "watch/collector", "code"),
            ("watch/layer/opencl", "instrument/opencl_c", "writer"),
            ("watch/layer/vulkan", "watch/layer/opencl", "ask"),
            ("watch/layer/checks", "watch/layer/opencl", "ask"),
            ("watch/collector", "watch/layer", "journal"),
            ("instrument", "watch/journal", "events"),
        ]
    ),
    ("src/watch/layer/a.cpp", "<CLI/CLI.hpp>", "watch/layer may not depend on it"),
    ("src/watch/collector/a.cpp", "<CLI/CLI.hpp>", "watch/collector may not depend on it"),
    ("src/memory/a.cpp", "<plainfault/extras.hpp>", "that is in no layer"),
    (f"{PUBLIC}/memory/a.hpp", '"memory/array.hpp"', "a public header may not use a private one"),
    (
        f"{PUBLIC}/record/a.hpp",
        "<nlohmann/json.hpp>",
        "a public header of record may not depend on it",
    ),
    (f"{PUBLIC}/core/a.hpp", "<dlpack/dlpack.h>", "a public header of core may not depend on it"),
    ("src/memory/a.cpp", "<unistd.h>", "memory may not depend on it"),
    ("src/fault/a.cpp", '"fmt/format.h"', "fault may not depend on it"),
    ("src/backend/opencl/a.cpp", "<vulkan/vulkan.h>", "backend/opencl may not depend on it"),
    ("src/watch/layer/a.cpp", "<clang/AST/Expr.h>", "watch/layer may not depend on it"),
    ("python/bindings/a.cpp", "<torch/extension.h>", "python may not depend on it"),
    (f"{PUBLIC}/core/a.hpp", "<vector>", "core must do without a heap, threads and stdio"),
    ("src/core/a.cpp", "<stdio.h>", "core must do without a heap, threads and stdio"),
]

BROKEN_IMPORTS = [
    ("__init__.py", "import numpy as np", "numpy"),
    ("__init__.py", "from . import channel, torch", "plainfault.torch"),
    ("channel.py", "from .opencl import Stream", "plainfault.opencl"),
    ("opencl.py", "from torch.nn import Module", "torch"),
    ("torch/a.py", "from .. import opencl", "plainfault.opencl"),
]


def check(path, text):
    with tempfile.TemporaryDirectory() as folder:
        files = dict.fromkeys([*PRIVATE_HEADERS, f"{PUBLIC}/kernel.h"], "") | {path: text}
        for name, contents in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(contents)
        result = subprocess.run([sys.executable, CHECK, folder], capture_output=True, text=True)
        return result.returncode, result.stderr


class Layering(unittest.TestCase):
    def test_include_that_breaks_a_rule_is_named(self):
        for path, name, reason in BROKEN_INCLUDES:
            with self.subTest(path=path, name=name):
                self.assertEqual(
                    check(path, f"#ifdef X\n#  include {name}\n#endif\n"),
                    (1, f"{path}:2: {name[1:-1]}: {reason}\n"),
                )

    def test_import_of_an_optional_package_is_named(self):
        for file, statement, name in BROKEN_IMPORTS:
            path = f"python/plainfault/{file}"
            with self.subTest(path=path, statement=statement):
                self.assertEqual(
                    check(path, statement),
                    (1, f"{path}:1: {name}: importing this module must not need it\n"),
                )

    def test_only_the_branch_for_type_checkers_is_passed_over(self):
        path = "python/plainfault/a.py"
        named = f"{path}:4: torch: importing this module must not need it\n"
        for test, first, second in [("", "numpy", "torch"), ("not ", "os", "torch")]:
            text = f"if {test}TYPE_CHECKING:\n    import {first}\nelse:\n    import {second}\n"
            self.assertEqual(check(path, text), (1, named))

    def test_new_folder_must_be_given_a_layer(self):
        self.assertEqual(check("src/utils/a.cpp", ""), (1, "src/utils/a.cpp: it is in no layer\n"))

    def test_lower_layers_and_imports_on_demand_pass(self):
        includes = '#include <cuda_runtime_api.h>\n#include <map>\n#include "memory/array.hpp"\n'
        self.assertEqual(check("src/backend/cuda/a.cpp", includes), (0, ""))
        self.assertEqual(check("python/plainfault/a.py", "def f():\n    import torch\n"), (0, ""))


if __name__ == "__main__":
    unittest.main()
