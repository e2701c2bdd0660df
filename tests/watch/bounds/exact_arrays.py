"""The arrays of a generated kernel, and the chains of helpers through which it reaches them."""

from dataclasses import dataclass

ITEMS, GROUP = 16, 4

# For each type of element: its bytes, how to read one as a float, and how to make one from a float.
ELEMENTS = {
    "float": (4, "{}", "{}"),
    "int": (4, "({} % 64 * 0.031f)", "(int)({} * 37)"),
    "uchar": (1, "({} / 99.0f)", "convert_uchar_sat({} * 37)"),
    "float2": (8, "{}.y", "(float2)(0.3f, 1.1f) * {}"),
    "float3": (16, "{}.zx.lo", "(float3)({}, 0.7f, 1.9f).yzx"),
    "float4": (16, "dot({}, (float4)(0.3f))", "(float4)({}, 0.1f, 0.2f, 0.6f)"),
    "Cell": (12, "{}.parts[1]", "cell_of({})"),
}
TYPES = """typedef struct { short tag; float parts[2]; } Cell;
Cell cell_of(float value) { Cell cell = {3, {0.5f, value}}; return cell; }"""

LINKAGES = [
    "",
    "extern",
    "inline",
    "static",
    "static",
    "static inline",
    "inline static",
    "__attribute__((noinline))",
    "static __attribute__((noinline))",
    "static inline __attribute__((always_inline))",
    "static __attribute__((overloadable))",
]


@dataclass
class Array:
    """Row `own` is the only one that a work-item writes."""

    name: str
    space: str
    is_argument: bool
    element: str
    rows: int
    columns: int
    is_volatile: bool

    @property
    def own(self):
        return {"global": "g", "local": "l", "private": f"(g + n) % {self.rows}"}[self.space]

    @property
    def size(self):
        return self.rows * self.columns * ELEMENTS[self.element][0]

    @property
    def type(self):
        return f"{self.space} {'volatile ' * self.is_volatile}{self.element}"

    def as_float(self, place):
        return ELEMENTS[self.element][1].format(place)

    def from_float(self, value):
        return ELEMENTS[self.element][2].format(f"({value})")


def make_array(chance, name, space, is_argument, structs):
    elements = [each for each in ELEMENTS if structs or each != "Cell"]
    if space == "constant":
        # The host fills its buffers with floats.
        elements = ["float", "float2", "float4"]
    element = chance.choice(["float", chance.choice(elements)])
    rows = {"global": ITEMS, "local": GROUP}.get(space, chance.randrange(2, 4))
    is_volatile = element in ("float", "int") and space != "constant" and chance.random() < 0.2
    return Array(name, space, is_argument, element, rows, chance.randrange(2, 6), is_volatile)


class Helpers:
    """Collects functions. `linkage(array, words)` may change the specifiers of an array's."""

    def __init__(self, chance, linkage):
        self.chance, self.linkage = chance, linkage
        self.prototypes, self.definitions = [], []
        # Some faults need every helper between the kernel and an access to be static.
        self.linkages = chance.choice([LINKAGES, [each for each in LINKAGES if "static" in each]])

    def define(self, array, result, parameters, body):
        name = f"helper{len(self.definitions)}"
        words = self.linkage(array, self.chance.choice(self.linkages))
        head = f"{words} {result} {name}({parameters})"
        if self.chance.random() < 0.3:
            self.prototypes.append(head + ";")
        self.definitions.append(f"{head} {{ {body} }}")
        return name

    def rows_parameter(self, array):
        qualifier = self.chance.choice(["", "const", "restrict"])
        declarator = self.chance.choice(
            [f"(* {qualifier} p)", "p[]", f"p[{array.rows}]", f"p[{qualifier}]"]
        )
        return f"{array.type} {declarator}[{array.columns}]"

    def place(self, array):
        """Element (r, c) of `p`."""
        if self.chance.random() < 0.2:
            parameters = f"{self.rows_parameter(array)}, int r"
            return self.define(array, f"{array.type}*", parameters, "return p[r];") + "(p, r)[c]"
        flat = f"(({array.type}*)p)[r * {array.columns} + c]"
        return self.chance.choice(["p[r][c]", "(*(p[r] + c))", "(*(p + r))[c]", flat])

    def row_reader(self, array):
        """A function of (row, count) that sums the start of a row."""
        const = "const " * (array.space != "constant")
        parameters = f"{const}{array.type}* {self.chance.choice(['', 'restrict'])} p, int count"
        term = array.as_float(self.chance.choice(["(*p++)", "p[count]"]))
        body = f"float sum = 0; while (count--) sum += {term} * 0.3f; return sum;"
        return self.define(array, "float", parameters, body)

    def chain(self, array, body):
        """A function of (array, r, c, x) that runs `body` up to four calls deep."""

        def link(text):
            parameters = f"{self.rows_parameter(array)}, int r, const int c, float x"
            return self.define(array, "float", parameters, text)

        name = link(body)
        for _ in range(self.chance.randrange(4)):
            call = f"{name}(p, r, c, x)"
            name = link(
                self.chance.choice(
                    [
                        f"return {call};",
                        f"return {call} * 0.7f + x;",
                        f"x -= {call} * 0.3f; return x * 0.4f + {call};",
                        f"for (int i = 0; i <= c; ++i) x = {name}(p, r, i, x) * 0.6f; return x;",
                    ]
                )
            )
        return name
