"""Reads what Apple declares in metal-cpp, its C++ wrapper of Metal and Foundation.

Each of its methods sends one selector, so their bodies give Objective-C's names and types.
"""

import re
import subprocess
import sys
import zipfile
from collections import defaultdict

WHEEL = "mlx-metal==0.32.5"

DEFINITION = re.compile(
    r"^_\w+_INLINE ([^(\n]+) (NS|MTL)::(\w+)(?:<.*>)?::\w+\((.*)\)(?: const)?\n\{\n.*"
    r"sendMessage(?:Safe)?<.*>\((.*), _\w+_PRIVATE_SEL\((\w+)\)(.*)\);$",
    re.MULTILINE,
)
ENUM = re.compile(r"_(NS|MTL)_(?:ENUM|OPTIONS)\(([\w:]+), (\w+)\)\s*\{(.*?)\}", re.DOTALL)
# The templates that give every class its methods for making and counting references.
ROOTS = {"Referencing", "Copying", "Object"}


def download(folder):
    """The text of the headers, from a wheel that is kept in `folder`."""
    folder /= WHEEL
    if not list(folder.glob("*.whl")):
        platform = "--only-binary=:all:", "--platform=macosx_14_0_arm64"
        pip = sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"
        subprocess.run([*pip, *platform, f"--dest={folder}", WHEEL], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        names = [name for name in wheel.namelist() if re.search(r"/metal_cpp/.*\.hpp$", name)]
        return "\n".join(wheel.read(name).decode() for name in names)


def objc_type(text, space):
    """Such as "MTLBuffer*" for "const MTL::Buffer*". Objective-C's objects are never const."""
    text = re.sub(r"\bclass |std::", "", text).strip()
    text = {"_Class*": "instancetype", "_Object*": "Element"}.get(text) or re.sub(
        r"^(?:const )?(?:(NS|MTL)::)?([A-Z]\w*)", lambda name: (name[1] or space) + name[2], text
    )
    return text.replace("NSErrorDomain", "NSString*")


class Declarations:
    def __init__(self, text):
        self.text = text
        self.bases = {
            f"MTL{name}": f"MTL{base}"
            for name, base in re.findall(r"class (\w+) : public NS::\w+<\w+, (\w+)>", text)
        }
        self.enums = {}
        self.constants = {}
        for space, integer, name, body in ENUM.findall(text):
            self.enums[space + name] = objc_type(integer, "NS")
            for constant, value, shift in re.findall(r"(\w+) = (\d+)(?: << (\d+))?,", body):
                self.constants[space + constant] = space + name, int(value) << int(shift or 0)

        selectors = dict(re.findall(r'_PRIVATE_DEF_SEL\((\w+),\s*"(.*)"\)', text))
        self.methods = defaultdict(dict)
        for result, space, owner, parameters, receiver, selector, passed in DEFINITION.findall(
            text
        ):
            types = {name: kind for kind, name in re.findall(r"([^,]+) (\w+)(?=,|$)", parameters)}
            arguments = [types.get(name, "?") for name in passed.split(", ")[1:]]
            key = ("-" if receiver == "this" else "+") + selectors[selector]
            signature = [objc_type(kind, space) for kind in (result, *arguments)]
            self.methods["NSObject" if owner in ROOTS else space + owner][key] = signature

    def signature(self, owner, selector):
        """The result's type and then the arguments', or None. It may be inherited."""
        while selector not in self.methods[owner] and owner != "NSObject":
            owner = self.bases.get(owner, "NSObject")
        return self.methods[owner].get(selector)

    def function(self, name):
        found = re.search(rf'extern "C" (\S+) +{name}\(\);', self.text)
        return found and objc_type(found[1], "MTL")

    def fields(self, name):
        body = re.search(
            rf"^struct {name.removeprefix('MTL')}\n\{{(.*?)^\}}", self.text, re.M | re.S
        )
        found = re.findall(r"^ +([\w:]+) (\w+);", body[1], re.MULTILINE)
        return [(objc_type(kind, "MTL"), field) for kind, field in found]
