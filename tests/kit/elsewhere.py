"""Makes this machine look, to one command, like one that the kit was copied to."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
VENV = CHECKOUT / "build/venvs/kit"

# A machine with only a GPU's driver, the CUDA toolkit and Python has none of these.
ABSENT_LIBRARIES = r"lib(OpenCL|vulkan|EGL|GLdispatch|benchmark|fmt|dw|elf|unwind|SPIRV-Tools)\.so"
ABSENT_FOLDERS = ["/etc/OpenCL", "/etc/vulkan", "/usr/share/vulkan", "/usr/local/nvidia"]
# With no file that registers them, the CPU's drivers can be found only under NVIDIA's names.
DRIVERS = {"libnvidia-opencl.so.1": "libpocl.so.2", "libEGL_nvidia.so.0": "libvulkan_lvp.so"}

UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]


def system_libraries():
    ldconfig = shutil.which("ldconfig") or "/sbin/ldconfig"
    listed = subprocess.run([ldconfig, "-p"], capture_output=True, text=True, check=True).stdout
    return re.findall(r"^\s+(\S+) .* => (.+)$", listed, re.MULTILINE)


def why_not_possible():
    if not (VENV / "installed.txt").exists():
        return f"{VENV} is missing; scripts/setup all makes it"
    if not shutil.which("unshare"):
        return "there is no unshare command"
    command = [*UNSHARE, "mount", "-t", "tmpfs", "none", CHECKOUT]
    done = subprocess.run(command, capture_output=True, text=True)
    return f"folders cannot be hidden here: {done.stderr.strip()}" if done.returncode else None


def wrapper(folder):
    """The words to put ahead of a command, which then runs in `folder`."""
    steps = []
    kept = [path for path in (VENV, CHECKOUT / "build/pythons") if path.exists()]
    for path in kept:
        steps += [
            ["mkdir", "-p", folder / path.name],
            ["mount", "--bind", path, folder / path.name],
        ]
    for path in BUILD, CHECKOUT, *filter(os.path.isdir, ABSENT_FOLDERS):
        steps += [["mount", "-t", "tmpfs", "none", path]]
    for path in kept:
        steps += [["mkdir", "-p", path], ["mount", "--bind", folder / path.name, path]]

    libraries = system_libraries()
    absent = {Path(path).resolve() for name, path in libraries if re.match(ABSENT_LIBRARIES, name)}
    steps += [["mount", "--bind", "/dev/null", path] for path in absent]
    (folder / "drivers").mkdir()
    for name, real in DRIVERS.items():
        # An empty library that needs the real one, since PoCL looks for its files beside itself.
        link = "cc", "-shared", "-Wl,--no-as-needed", dict(libraries)[real]
        subprocess.run([*link, "-o", folder / "drivers" / name], check=True)

    script = " && ".join([*(shlex.join(map(str, step)) for step in steps), 'exec "$@"'])
    variables = {
        "PATH": f"{VENV / 'bin'}:{os.environ['PATH']}",
        "HOME": folder / "home",
        "LD_LIBRARY_PATH": folder / "drivers",
        "CUDA_VISIBLE_DEVICES": "",
    }
    settings = [f"{name}={value}" for name, value in variables.items()]
    return [*UNSHARE, "sh", "-c", script, "sh", "env", "-i", *settings]
