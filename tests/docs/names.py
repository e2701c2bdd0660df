"""Whether the project's own names and paths, as a page's prose gives them, still exist."""

import re
from functools import cache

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
    r"|\bplainfault(?:\.\w+)+"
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


def check_names(page, root):
    for line, code in page.inline_code():
        for name in OWN_NAME.findall(code):
            if not source_words(root).issuperset(re.findall(r"\w+", name)):
                yield line, f"no source file has {name}"
        is_path = re.fullmatch(r"(\w+)/[\w./-]*", code)
        if is_path and is_path[1] in SOURCE_FOLDERS and not (root / code).exists():
            yield line, f"there is no {code}"
