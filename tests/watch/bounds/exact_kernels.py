"""Seeded kernels that do what real ones do, with no fault, no race and no undefined arithmetic.

Run as a program, this prints the bits of what each statement computed, and the buffers' checksums.
"""

import argparse
import random

from exact_arrays import GROUP, ITEMS, TYPES, Helpers, make_array

# The address space, and whether the array is the kernel's argument or a variable.
HOMES = [
    ("global", True),
    ("constant", True),
    ("constant", False),
    ("local", True),
    ("local", False),
    ("private", False),
]
# None of these can grow without bound, so that no infinity hides a difference.
ARITHMETIC = [
    "({a} * {b} + {c})",
    "({c} - {a} * {b})",
    "({a} * 0.3f + {b} * 0.7f - {c})",
    "(-({a} * {b}) + {c})",
    "({a} + {b} + {c})",
    "({a} / (fabs({b}) + 1.1f) + {c})",
    "fma({a}, {b}, {c})",
    "mad({a}, {b}, {c})",
    "mix({a}, {b}, 0.3f)",
    "(sqrt(fabs({a})) * {b} + {c})",
    "(sin({a}) * {b} + exp(-fabs({c})))",
    "({a} < {b} ? {c} * 1.3f : x) + 0.1f",
]
UPDATES = ["{} += x * 0.3f", "{} -= x * 0.7f", "{} *= 0.9f", "{} /= 1.3f"]
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


class Program:
    def __init__(self, seed, options):
        self.chance, self.options = random.Random(seed), options
        self.helpers = Helpers(self.chance, self.linkage)
        homes = [*HOMES, ("local", False), self.chance.choice(HOMES)]
        self.arrays = [
            make_array(self.chance, f"a{i}", *home, not options.no_structs)
            for i, home in enumerate(homes)
        ]
        self.statements = [self.statement() for _ in range(options.statements)]

    def linkage(self, array, words):
        if self.options.external and array.space == "local" and not array.is_argument:
            return words.replace("static", "").replace("inline ", "")
        return words

    def pick(self, *spaces):
        return self.chance.choice([each for each in self.arrays if each.space in spaces])

    def index(self, limit):
        varying = self.chance.choice(["g + n", "l * 3 + j", "j + n", "(int)(fabs(x) * 5)"])
        return self.chance.choice([f"({varying}) % {limit}"] * 3 + ["0", str(limit - 1)])

    def row(self, array):
        if array.space == "constant":
            # A compiler does not fuse a product of constants, and may know fewer among checks.
            return f"({self.index(array.rows)} + n) % {array.rows}"
        return array.own if array.space == "global" else self.index(array.rows)

    def read(self):
        array = self.pick("global", "constant", "local", "private")
        name, column = array.name, self.index(array.columns)
        row = self.row(array)
        way = self.chance.randrange(6)
        if way < 2:
            body = f"return {array.as_float(self.helpers.place(array))} * 0.9f + x * 0.1f;"
            return f"{self.helpers.chain(array, body)}({name}, {row}, {column}, x)"
        if way == 2:
            return f"{self.helpers.row_reader(array)}({name}[{row}], {column} + 1)"
        if way == 3 and array.element == "float" and not array.is_volatile:
            return f"vload2(0, {name}[{row}] + {self.index(array.columns - 1)}).y"
        return array.as_float(f"{name}[{row}][{column}]")

    def value(self):
        operands = {name: self.chance.choice([self.read] * 3 + [lambda: "x"]) for name in "abc"}
        form = self.chance.choice(ARITHMETIC)
        used = {name: make() for name, make in operands.items() if f"{{{name}}}" in form}
        return f"fmod({form.format(**used)}, 2.3f)"

    def store(self, array, place):
        if array.element.startswith("float") and self.chance.random() < 0.6:
            part = "" if array.element == "float" else self.chance.choice(["", ".y", ".yx"])
            steps = ["{}++", "--{}"] * (array.element == "float" or part == ".y")
            return self.chance.choice(UPDATES + steps).format(place + part) + ";"
        return f"{place} = {array.from_float('x')};"

    def write(self, *spaces, barriers=False):
        array = self.pick(*spaces)
        column = self.index(array.columns)
        around = f"{BARRIER} {{}} {BARRIER}" if barriers else "{}"
        row = f"{array.name}[{array.own}]"
        if array.element == "float" and not array.is_volatile and self.chance.random() < 0.3:
            calls = [f"vstore2((float2)(x, x * 0.4f), 0, {row});", f"x += modf(x, {row} + {column});"]
            return around.format(self.chance.choice(calls))
        if self.chance.random() < 0.5:
            return around.format(self.store(array, f"{row}[{column}]"))
        body = around.format(self.store(array, self.helpers.place(array))) + " return x;"
        # With a barrier inside, the helpers' loops must turn as often in every work-item.
        column = f"j % {array.columns}" if barriers else column
        return f"{self.helpers.chain(array, body)}({array.name}, {array.own}, {column}, x);"

    def stored_pointer(self):
        array = self.pick("global", "constant", "local", "private")
        row = self.row(array)
        view = f"struct {{ int n; {array.type}* at; }} view = {{n, {array.name}[{row}]}};"
        return f"{{ {view} x += {array.as_float(f'view.at[{self.index(array.columns)}]')} * x; }}"

    def statement(self):
        step = f"x = {self.value()};"
        loop = self.chance.choice(
            ["for (int j = 0; j < 3; ++j)", "for (int j = n; j > 0; j >>= 1)"]
        )
        way = self.chance.randrange(7)
        if way < 2:
            return f"{loop} {{ {step} {self.write('local', barriers=True)} }}"
        if way == 2:
            return f"{loop} {{ x += {self.read()} * {self.read()}; }} {step}"
        if way == 3:
            return f"if ((g + n) % 3) {{ {step} {self.write('global', 'private')} }}"
        if way == 4:
            return f"{self.stored_pointer()} {step}"
        if way == 5:
            return f"switch (g % 3) {{ case 0: x -= {self.read()}; case 1: {step} break; }}"
        return f"{step} {self.write('global', 'private')}"

    def constant(self, array):
        def row():
            values = (f"{self.chance.random():.5f}f" for _ in range(array.columns))
            return "{" + ", ".join(f"({array.element})({value})" for value in values) + "}"

        rows = ", ".join(row() for _ in range(array.rows))
        return f"{array.type} {array.name}[{array.rows}][{array.columns}] = {{{rows}}};"

    def declare(self, array):
        """What it adds before the kernel, to its parameters, and to its first lines."""
        name, shape = array.name, f"[{array.rows}][{array.columns}]"
        if array.is_argument:
            parameter = f"{array.type}* {self.chance.choice(['', 'restrict', 'const'])} {name}_, "
            rows = f"{array.type} (*{{}})[{array.columns}]"
            return "", parameter, f"{rows.format(name)} = ({rows.format('')}){name}_;"
        if array.space != "constant":
            aligned = self.chance.choice(["", " __attribute__((aligned(64)))"])
            return "", "", f"{array.type} {name}{shape}{aligned};"
        before = self.chance.choice(["", "static ", f"extern {array.type} {name}{shape}; ", None])
        if before is None:
            return "", "", self.constant(array)
        return before + self.constant(array), "", ""

    def fill(self, array):
        rows = f"for (int r = 0; r < {array.rows}; ++r) " if array.space == "private" else ""
        place = f"{array.name}[{'r' if rows else array.own}][c]"
        value = array.from_float(f"x * 0.37f + c * {self.chance.random():.3f}f")
        return f"{rows}for (int c = 0; c < {array.columns}; ++c) {place} = {value};"

    def source(self):
        before, parameters, first = zip(*(self.declare(each) for each in self.arrays))
        lines = [
            "#pragma OPENCL FP_CONTRACT OFF" * self.options.no_contraction,
            TYPES,
            *before,
            *self.helpers.prototypes,
            *self.helpers.definitions,
            f"kernel void k({''.join(parameters)}global float* out, const int n) {{",
            *first,
            "const int g = get_global_id(0), l = get_local_id(0), j = 1;",
            "float x = g * 0.137f + 0.21f;",
            *(self.fill(each) for each in self.arrays if each.space != "constant"),
            BARRIER,
            *(f"{text} out[{i * ITEMS} + g] = x;" for i, text in enumerate(self.statements)),
            "}",
        ]
        return "\n".join(line for line in lines if line)


def launch(seed, options):
    import opencl as cl

    program = Program(seed, options)
    arrays = [each for each in program.arrays if each.is_argument]
    arguments = [
        cl.Local(each.size)
        if each.space == "local"
        else cl.buffer([(i * 0.618) % 1.7 for i in range((each.size + 3) // 4)])
        for each in arrays
    ]
    out = cl.buffer([0] * ITEMS * options.statements)
    function = cl.kernel(cl.build(program.source(), options.build))
    cl.launch(function, [*arguments, out, 5], [ITEMS], [GROUP])
    results = cl.read(out)
    for i in range(options.statements):
        print(seed, "statement", i, *(each.hex() for each in results[i * ITEMS :][:ITEMS]))
    # The padding of a struct or of a float3 may hold anything.
    for array, buffer in zip(arrays, arguments):
        if array.space == "global" and array.element not in ("Cell", "float3"):
            print(seed, array.name, cl.checksum(buffer))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--statements", type=int, default=6)
    parser.add_argument("--build", default="", help="the build options")
    parser.add_argument("--print", action="store_true", help="print the source, and run nothing")
    parser.add_argument(
        "--external", action="store_true", help="give no local variable to a static helper"
    )
    parser.add_argument("--no-structs", action="store_true", help="make no array of structs")
    parser.add_argument("--no-contraction", action="store_true", help="let no product be fused")
    given = parser.parse_args()
    for number in given.seeds:
        if given.print:
            print(Program(number, given).source())
        else:
            launch(number, given)
