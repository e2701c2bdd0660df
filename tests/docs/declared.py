"""What a folder of C, C++ and Python sources declares, as Universal Ctags reads it."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache

CTAGS = [
    *("ctags-universal", "--quiet", "--options=NONE", "--recurse", "--sort=no", "-f", "-"),
    *(
        "--languages=C++,Python",
        "--map-C++=+.mm",
        "--map-Python=+.pyi",
        "--kinds-C++=+pxN-h",
        "--if0=yes",
    ),
    *("--output-format=json", "--extras=-p", "--fields=NFKsaint", "-I", "PLAINFAULT_API"),
]
SUFFIXES = {".h", ".hpp", ".cpp", ".mm", ".py", ".pyi"}
# Ctags loses a constant whose value has one, as in `size = std::size_t{4} * words`.
BRACED_NUMBER = re.compile(rb"(?<=\w)\{\d+\}")
TYPES = {"class", "struct", "union", "enum"}


@dataclass(frozen=True)
class Declaration:
    path: str
    line: int
    kind: str
    scope: tuple[str, ...]
    name: str
    access: str
    bases: tuple[str, ...]

    @property
    def words(self):
        return (*self.scope, self.name)


@cache
def declarations(root, folder):
    with tempfile.TemporaryDirectory() as copy:
        for path in (root / folder).rglob("*"):
            if path.suffix in SUFFIXES:
                target = copy / path.relative_to(root)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(BRACED_NUMBER.sub(b"", path.read_bytes()))
        done = subprocess.run(CTAGS, cwd=copy, stdout=subprocess.PIPE, check=True)
    return [declaration(tag) for tag in map(json.loads, done.stdout.splitlines()) if "line" in tag]


def declaration(tag):
    # An alias has the members of its type, as a class has those of its bases.
    bases = tag.get("typeref", "") if tag["kind"] == "typedef" else tag.get("inherits") or ""
    # The inline namespaces are named by macros, and users do not write them.
    scope = re.findall(r"\w+", tag.get("scope", ""))
    return Declaration(
        tag["path"],
        tag["line"],
        tag["kind"],
        tuple(word for word in scope if not word.startswith("PF_DETAIL_")),
        tag["name"],
        tag.get("access", "public"),
        tuple(re.findall(r"(\w+)(?:<.*?>)?(?:,|$)", bases)),
    )
