"""Holds the double's headers, and the back end's numbers, to Apple's own declarations.

Usage: declarations_test.py DOWNLOADS CLANG FLAG...

The back end compiles against the double, so it can use nothing that is not checked here.
"""

import re
import sys
import unittest
from pathlib import Path

import metal_cpp
from syntax_tree import declarations

HERE = Path(__file__).resolve().parent
BACK_END = HERE.parents[2] / "src/backend/metal"

# metal-cpp does not wrap these.
NOT_WRAPPED = {
    "NSObject -dealloc",
    "NSString +stringWithUTF8String:",
    "NSString -initWithBytes:length:encoding:",
}


def spelled(node):
    text = re.sub(r"^id<(\w+)>", r"\1*", node.type)
    return re.sub(r"std::|<.*>| (?=\*)| ?\(\)", "", text).replace("BOOL", "bool")


def compare(node):
    """Gives (what, the double's, Apple's) for each thing that it declares."""
    for method in node.children("ObjCMethodDecl"):
        selector = "".join(method.words[-2:])
        types = [spelled(each) for each in (method, *method.children("ParmVarDecl"))]
        yield f"{node.name} {selector}", types, APPLE.signature(node.name, selector)
    if node.kind in ("EnumDecl", "TypeAliasDecl") and node.name.startswith("MTL"):
        yield node.name, spelled(node), APPLE.enums.get(node.name)
    elif node.kind == "CXXRecordDecl":
        fields = [(spelled(each), each.name) for each in node.children("FieldDecl")]
        yield node.name, fields, APPLE.fields(node.name)
    elif node.kind == "FunctionDecl" and not node.children("CompoundStmt"):
        yield node.name, spelled(node), APPLE.function(node.name)
    elif node.kind == "EnumConstantDecl":
        yield node.name, node.value(), APPLE.constants.get(node.name, (None, None))[1]
    for constant in node.children("EnumConstantDecl"):
        yield constant.name, (node.name, constant.value()), APPLE.constants.get(constant.name)


def differences(source):
    nodes = [x for part in ("MTL", "NS") for x in declarations(sys.argv[2:], source, part)]
    return {what: (own, its) for node in nodes for what, own, its in compare(node) if own != its}


class Declarations(unittest.TestCase):
    maxDiff = None

    def test_double_declares_what_apple_does(self):
        found = differences("#import <Metal/Metal.h>")
        self.assertEqual({what: found[what] for what in found.keys() - NOT_WRAPPED}, {})
        self.assertEqual({what for what, (_, its) in found.items() if its is None}, NOT_WRAPPED)

    def test_each_kind_of_mistake_is_found(self):
        header = (HERE / "double/Metal/Metal.h").read_text().replace("#pragma once", "")
        mistakes = {
            "MTLTextureType3D": ("3D = 7", "3D = 6"),
            "MTLTextureUsageShaderWrite": ("ShaderWrite = 2", "ShaderWrite = 4"),
            "MTLGPUFamily": ("MTLGPUFamily : NSInteger", "MTLGPUFamily : NSUInteger"),
            "MTLSize": ("width, height, depth;", "height, width, depth;"),
            "MTLBuffer -contents": ("(void*)contents", "(const void*)contents"),
            "MTLCommandBuffer -submit": ("(void)commit", "(void)submit"),
            "MTLTextureDescriptor -setUsage:": ("MTLTextureUsage usage", "int usage"),
            "MTLCopyAllDevices": ("NSArray<id<MTLDevice>>* MTLCopy", "id<MTLDevice> MTLCopy"),
        }
        for right, wrong in mistakes.values():
            header = header.replace(right, wrong)
        self.assertEqual(
            differences(header).keys() - NOT_WRAPPED, {*mistakes, "MTLTextureDescriptor -usage"}
        )

    def test_back_end_has_every_error_of_a_command_buffer(self):
        body = re.search(r"enum Code .*?\}", (BACK_END / "failure.cpp").read_text(), re.DOTALL)[0]
        own = {
            "MTLCommandBufferError" + name.title().replace("_", ""): int(value)
            for name, value in re.findall(r"(\w+) = (\d+)", body)
        }
        its = {n: v for n, (enum, v) in APPLE.constants.items() if enum == "MTLCommandBufferError"}
        # No error, and the old name of AccessRevoked.
        del its["MTLCommandBufferErrorNone"], its["MTLCommandBufferErrorBlacklisted"]
        self.assertEqual(own, its)

    def test_back_end_numbers_every_gpu_family(self):
        found = re.search(
            r"apple = (\d+);\n.* number = (\d+);", (BACK_END / "device.mm").read_text()
        )
        first, newest = map(int, found.groups())
        self.assertEqual(
            {f"MTLGPUFamilyApple{n}": first + n for n in range(1, newest + 1)},
            {n: v for n, (_, v) in APPLE.constants.items() if n.startswith("MTLGPUFamilyApple")},
        )


if __name__ == "__main__":
    APPLE = metal_cpp.Declarations(metal_cpp.download(Path(sys.argv[1])))
    unittest.main(argv=sys.argv[:1])
