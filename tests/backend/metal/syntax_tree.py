"""Reads Clang's dump of a syntax tree. Clang 14 crashes when it gives a protocol as JSON."""

import re
import subprocess
from dataclasses import dataclass, field


@dataclass
class Node:
    kind: str
    words: list
    """Those ahead of its type. The last is its name, or its value."""
    type: str
    inner: list = field(default_factory=list)

    @property
    def name(self):
        return self.words[-1]

    def children(self, kind):
        return [child for child in self.inner if child.kind == kind]

    def value(self):
        return int(self.name) if self.kind == "value:" else self.inner[0].value()


def declarations(compiler, source, name_part):
    """The outermost declarations in Objective-C++ that have `name_part` in their names."""
    dump = "-Xclang", "-ast-dump", "-Xclang", f"-ast-dump-filter={name_part}"
    command = [*compiler, "-xobjective-c++", "-fsyntax-only", *dump, "-"]
    path = [Node("", [], "")]
    for line in subprocess.check_output(command, input=source, text=True).splitlines():
        if found := re.match(r"([|` -]*)(\S+) ?([^']*)(?:'([^']*)')?", line):
            branches, kind, words, quoted = found.groups()
            node = Node(kind, words.removesuffix(" definition").split(), quoted)
            del path[1 + len(branches) // 2 :]
            path[-1].inner.append(node)
            path.append(node)
    return path[0].inner
