"""Usage: which_device torch|cupy. Prints "gpu NAME" or "cpu NAME" for that library's device."""

import os
import sys
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES

from .job import KIT


def require_bindings() -> None:
    module = next(KIT.glob("python/plainfault/_core.*.so"), None)
    if module is None:
        sys.exit("this kit was built without Python bindings")
    if module.name.removeprefix("_core") not in EXTENSION_SUFFIXES:
        built = module.name.split("-")[1]
        sys.exit(
            f"the kit's bindings are for Python {built[0]}.{built[1:]}, and this is "
            f"{sys.version_info.major}.{sys.version_info.minor}; name another in PYTHON"
        )
    import_module("plainfault")


def describe(name: str) -> str:
    library = import_module(name)
    if name == "cupy":
        return f"gpu {library.cuda.runtime.getDeviceProperties(0)['name'].decode()}"
    if os.environ["PLAINFAULT_TEST_DEVICE"] == "cpu":
        return "cpu the CPU"
    if not library.cuda.is_available():
        sys.exit(f"PyTorch {library.__version__} finds no CUDA device")
    return f"gpu {library.cuda.get_device_name()}"


if __name__ == "__main__":
    require_bindings()
    print(describe(sys.argv[1]))
