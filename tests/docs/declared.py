"""What a folder of C and C++ sources declares, as Universal Ctags reads it."""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import cache

CTAGS = [
    *("ctags", "--quiet", "--options=NONE", "--recurse", "--sort=no", "-f", "-"),
    *("--languages=C++", "--map-C++=+.mm", "--kinds-C++=+pxN-h", "--if0=yes"),
    *("--output-format=json", "--extras=-p", "--fields=NFKsaint"),
]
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
    if not (root / folder).is_dir():
        return []
    done = subprocess.run([*CTAGS, folder], cwd=root, stdout=subprocess.PIPE, check=True)
    return [declaration(tag) for tag in map(json.loads, done.stdout.splitlines()) if "line" in tag]


def declaration(tag):
    # An alias has the members of its type, as a class has those of its bases.
    bases = tag.get("typeref", "") if tag["kind"] == "typedef" else tag.get("inherits") or ""
    return Declaration(
        tag["path"],
        tag["line"],
        tag["kind"],
        tuple(word for word in re.findall(r"\w+", tag.get("scope", "")) if not is_unnamed(word)),
        tag["name"],
        tag.get("access", "public"),
        tuple(re.findall(r"(\w+)(?:<.*?>)?(?:,|$)", bases)),
    )


def is_unnamed(word):
    return word.startswith("__anon")
