"""Holds every #include and import to the layers of docs/architecture.md.

Usage: check.py CHECKOUT. It prints each line that breaks a rule, and exits with 1 if there is one.
"""

import ast
import posixpath
import re
import sys
from pathlib import Path

# Each may use only those before it. The tools and the Python package do not use each other.
LAYERS = ["kernel", "core", "fault", "memory", "record", "backend", "tools", "python"]
APART = {("backend", "record"), ("python", "tools")}

# The files that stand outside the layers' folders.
UMBRELLAS = {
    "kernel.h": "kernel",
    "check.hpp": "core",
    "dlpack.hpp": "core",
    "memory.hpp": "memory",
    "plainfault.h": "memory",
    "version.cpp": "memory",
    "record.hpp": "record",
    **{f"{api}.hpp": f"backend/{api}" for api in ("cpu", "cuda", "metal", "opencl", "vulkan")},
}

POSIX = r"(sys|linux)/.*|(dlfcn|execinfo|fcntl|fnmatch|link|poll|pthread|spawn|unistd)\.h"
# The outside headers that each part may use, besides the standard library's.
PUBLIC_OUTSIDE = {
    "kernel": r"metal_stdlib|hip/.*",
    "dlpack.hpp": r"dlpack/.*",
    "backend/cuda": r"cuda_runtime_api\.h",
    "backend/metal": r"Metal/.*",
    "backend/opencl": r"(CL|OpenCL)/.*",
    "backend/vulkan": r"vulkan/.*",
}
PRIVATE_OUTSIDE = {
    **PUBLIC_OUTSIDE,
    "backend/metal": r"(Metal|Foundation)/.*|TargetConditionals\.h|sys/sysctl\.h",
    "record": rf"{POSIX}|(nlohmann|elfutils)/.*|(cxxabi|dwarf)\.h",
    "tools": rf"{POSIX}|(CLI|fmt)/.*",
    "tools/decode": r"gelf\.h",
    "tools/layers": r"(CL|vulkan)/.*",
    "tools/rewriter": r"(clang|llvm|nlohmann)/.*",
    "tools/spirv": r"(spirv|spirv-tools)/.*",
    "python": rf"{POSIX}|(nanobind|dlpack|internal)/.*|(Python|frameobject|patchlevel|pyconfig)\.h",
}
STANDARD_C = r"(assert|errno|float|inttypes|limits|math|std(arg|bool|def|int|io|lib)|string)\.h"
STANDARD = rf"{STANDARD_C}|(?!metal_)[a-z_]+"

# Firmware has no heap, threads or stdio. What throws is for hosts alone.
FREESTANDING = (
    r"c(float|limits|stdarg|stddef|stdint|stdlib|string)|std(bool|def|int)\.h|algorithm|array|atomic"
    r"|initializer_list|iterator|limits|new|optional|string_view|type_traits|utility"
)
HOSTED = {"core/result.hpp": {"stdexcept", "string"}}

# `import plainfault` needs no other package. These modules are imported by name.
OPTIONAL_MODULES = {"opencl": {"numpy", "pyopencl"}, "torch": {"torch"}}

SOURCES = {".c", ".cl", ".cpp", ".cu", ".h", ".hpp", ".inc", ".mm"}
INCLUDE = re.compile(r'\s*#\s*(?:include|import)\s*([<"])([^>"]+)')


def inner(path):
    """The path below include/plainfault/ or src/."""
    return re.sub(r"^(include/plainfault|src)/", "", path)


def part_of(path):
    """Such as "core", "backend/cuda" or "tools/run"."""
    words = UMBRELLAS.get(inner(path), inner(path)).split("/")
    return "/".join(words[:2]) if words[0] in ("backend", "tools") else words[0]


def layer_of(path):
    return part_of(path).split("/")[0]


def resolve(root, path, bracket, name):
    """The project's file that an #include names, or None for an outside one."""
    if name.startswith("plainfault/"):
        return f"include/{name}"
    folders = [posixpath.dirname(path), "src"] if bracket == '"' else ["src"]
    files = (posixpath.normpath(f"{folder}/{name}") for folder in folders)
    return next((file for file in files if (root / file).is_file()), None)


def judge_own(path, used):
    user, owner = layer_of(path), layer_of(used)
    if path.startswith("include/") and not used.startswith("include/"):
        return "a public header may not use a private one"
    if owner not in LAYERS:
        return "that is in no layer"
    if LAYERS.index(owner) > LAYERS.index(user) or (user, owner) in APART:
        return f"{user} may not use {owner}"
    if user == owner == "backend" and part_of(path) != part_of(used):
        return f"{part_of(path)} may not use {part_of(used)}"
    return None


def judge_outside(path, name):
    public = path.startswith("include/")
    table = PUBLIC_OUTSIDE if public else PRIVATE_OUTSIDE
    keys = (inner(path), part_of(path), layer_of(path))
    if any(re.fullmatch(table[key], name) for key in keys if key in table):
        return None
    if not re.fullmatch(STANDARD, name):
        return f"{'a public header of ' if public else ''}{part_of(path)} may not depend on it"
    fits = re.fullmatch(FREESTANDING, name) or name in HOSTED.get(inner(path), ())
    if layer_of(path) in ("kernel", "core") and not fits:
        return f"{part_of(path)} must do without a heap, threads and stdio"
    return None


def check_includes(root, path):
    if layer_of(path) not in LAYERS:
        yield f"{path}: it is in no layer"
        return
    for number, line in enumerate((root / path).read_text("utf-8").splitlines(), 1):
        if not (found := INCLUDE.match(line)):
            continue
        bracket, name = found.groups()
        if used := resolve(root, path, bracket, name):
            reason = judge_own(path, used)
        elif bracket == '"' and name.endswith(".inc") and not path.startswith("include/"):
            continue  # The build generates it.
        else:
            reason = judge_outside(path, name)
        if reason:
            yield f"{path}:{number}: {name}: {reason}"


def run_on_import(node):
    """The statements under `node`, but for those in a function or under TYPE_CHECKING."""
    typing_only = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if typing_only else ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef):
            yield child
            yield from run_on_import(child)


def imported(node, package):
    """The dotted names that a statement in `package` imports, each as a list."""
    if isinstance(node, ast.Import):
        return [alias.name.split(".") for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    base = package[: len(package) + 1 - node.level] if node.level else []
    module = base + (node.module.split(".") if node.module else [])
    return [[*module, alias.name] for alias in node.names]


def check_imports(root, path):
    words = path.removesuffix(".py").split("/")[1:]
    allowed = {"plainfault", *sys.stdlib_module_names, *OPTIONAL_MODULES.get(words[1], ())}
    closed = {f"plainfault.{name}" for name in OPTIONAL_MODULES if name != words[1]}
    for node in run_on_import(ast.parse((root / path).read_text("utf-8"))):
        names = imported(node, words[:-1])
        bad = {name[0] for name in names} - allowed
        bad |= {".".join(name[:2]) for name in names} & closed
        for name in sorted(bad):
            yield f"{path}:{node.lineno}: {name}: importing this module must not need it"


def check(root):
    for folder in ("include", "src", "python"):
        for file in sorted((root / folder).rglob("*")):
            path = file.relative_to(root).as_posix()
            if file.suffix in SOURCES:
                yield from check_includes(root, path)
            elif file.suffix == ".py" and path.startswith("python/plainfault/"):
                yield from check_imports(root, path)


if __name__ == "__main__":
    checkout = Path(sys.argv[1])
    if not (checkout / "include/plainfault").is_dir():
        sys.exit(f"{checkout} is not a checkout: it has no include/plainfault")
    sys.exit("\n".join(check(checkout)) or 0)
