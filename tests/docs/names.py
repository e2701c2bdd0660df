"""Whether the project's own names and paths, as a page's prose gives them, still exist."""

import re
from functools import cache
from itertools import pairwise

from declared import TYPES, declarations

SOURCE_FOLDERS = [
    "bench",
    "cmake",
    "examples",
    "include",
    "kit",
    "python",
    "scripts",
    "src",
    "tests",
]
OWN_NAME = re.compile(
    r"\b(?:PF_|PLAINFAULT_|plainfault_)\w+"
    r"|\b(?:pf|plainfault|channel|cpu|cuda|metal|opencl|vulkan|[A-Z]\w+)(?:::\w+)+"
    r"|\b(?:plainfault|[A-Z][a-z]\w+)(?:\.\w+)+"
)


@cache
def source_words(root):
    """The checker's own files are left out, since its tests name things that must not exist."""
    paths = [root / "CMakeLists.txt", *(p for f in SOURCE_FOLDERS for p in (root / f).rglob("*"))]
    return {
        word
        for path in paths
        if path.is_file() and not path.match("tests/docs/*.py") and path.suffix != ".pyc"
        for word in re.findall(r"\w+", path.read_text(encoding="utf-8", errors="ignore"))
    }


@cache
def cmake_targets(root):
    text = "".join(path.read_text(encoding="utf-8") for path in root.glob("src/**/CMakeLists.txt"))
    found = re.findall(r"(?:plainfault_library\(|add_library\(plainfault::)(\w+)", text)
    return {f"plainfault::{name}" for name in found}


def members(scopes, name, declared):
    """Each declaration of `name` in one of `scopes`, or in a base of one."""
    owners = {scope.words for scope in scopes}
    found = [d for d in declared if d.name == name and d.scope in owners]
    names = {base for scope in scopes for base in scope.bases if base != scope.name}
    bases = [d for d in declared if d.name in names and d.kind in TYPES]
    return found or (members(bases, name, declared) if bases else [])


def stray_member(name, root):
    """What is wrong with a name such as `Ledger::totals`, if it starts with one of our scopes."""
    if "::" in name:
        declared = [*declarations(root, "include"), *declarations(root, "src")]
        words = re.sub(r"^pf::", "plainfault::", name).split("::")
    else:
        declared = declarations(root, "python/plainfault")
        words = re.sub(r"^plainfault\.([a-z_]\w*\.)*", "", name).split(".")
    kinds = {"namespace", "typedef", *TYPES} if "::" in name else {"class"}
    scopes = [d for d in declared if d.name == words[0] and d.kind in kinds]
    scopes = [d for d in scopes if d.kind != "namespace" or d.words[0] == "plainfault"]
    if not scopes or name in cmake_targets(root):
        return None
    for owner, word in pairwise(words):
        scopes = members(scopes, word, declared)
        if not scopes:
            return f"{owner} has no member {word}"
    return None


def check_names(page, root):
    for line, code in page.inline_code():
        for name in OWN_NAME.findall(code):
            if not source_words(root).issuperset(re.findall(r"\w+", name)):
                yield line, f"no source file has {name}"
            elif problem := stray_member(name, root):
                yield line, problem
        is_path = re.fullmatch(r"(\w+)/[\w./-]*", code)
        if is_path and is_path[1] in SOURCE_FOLDERS and not (root / code).exists():
            yield line, f"there is no {code}"
