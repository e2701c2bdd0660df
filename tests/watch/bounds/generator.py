"""Seeded kernels in which each statement has a buffer of its own, of just the size that it needs.

A fault is planted by making one buffer an element short. Run as a program, this launches the kernel
of a seed once clean and once for each statement.
"""

import os
import random
import sys
from dataclasses import dataclass

ITEMS, GROUP, STATEMENTS = (8, 3), (4, 1), 8
FIRST_LINE = 6

# The text, whether it writes, how many elements it covers, and the address spaces that it suits.
FORMS = [
    ("sum += {p}[{i}];", "read", 1, "global constant"),
    ("sum ^= *({p} + {i});", "read", 1, "global constant"),
    ("sum += AT({p}, {i});", "read", 1, "global constant"),
    ("sum += vload4(0, {p} + {i}).w + vload4(0, {p} + {i}).x;", "read", 4, "global constant"),
    ("{{ global int* q = {p} + 3; q += {i}; sum += q[-3]; }}", "read", 1, "global"),
    ("sum += shifted({p}, 5)[{i} - 5];", "read", 1, "global"),
    ("{{ View v = {{7, {p}}}, w = v; sum += w.data[{i}]; }}", "read", 1, "global"),
    ("sum += ((global uchar*){p})[4 * {i} + 1];", "read", 1, "global"),
    ("{p}[{i}] = 5;", "write", 1, "global local"),
    ("(x < 99 ? {p} : 0)[{i}] = 6;", "write", 1, "global local"),
    ("vstore2((int2)(9), 0, {p} + {i});", "write", 2, "global local"),
    ("atomic_add(&{p}[{i}], 3);", "write", 1, "global local"),
]
# Each statement is in a loop, where a stored pointer makes Rusticl leave the program out.
CHECKED_FORMS = [
    form for form in FORMS if os.environ.get("DRIVER") != "rusticl" or "View" not in form[0]
]


@dataclass
class Statement:
    text: str
    access: str
    space: str
    elements: int


def expression(chance, depth):
    """Never negative, and the same in C and in Python once `/` is doubled."""
    if depth == 0:
        return chance.choice(["x", "y", "j", "l", "n", str(chance.randrange(9))])
    a, b = expression(chance, depth - 1), expression(chance, chance.randrange(depth))
    small = chance.randrange(1, 6)
    return chance.choice(
        [
            f"({a} + {b})",
            f"({a} * {small} + {b})",
            f"({a} / {small})",
            f"({a} % ({b} + 1))",
            f"min({a}, {b})",
            f"max({a} - {b}, 0)",
            f"({a} & {b})",
            f"({a} ^ {b})",
            f"({a} >> {small % 3})",
            f"({a} << {small % 3})",
            f"({a} * {b})",
        ]
    )


def statement(chance, name):
    form, access, width, spaces = chance.choice(CHECKED_FORMS)
    index = expression(chance, chance.randrange(4))
    comparison = chance.choice(["<", "<=", ">", ">=", "!=", "=="])
    guard = f"{expression(chance, chance.randrange(2))} {comparison} {expression(chance, 0)}"
    start, stop, step = chance.randrange(3), chance.randrange(3, 9), chance.randrange(1, 4)
    loop, turns = chance.choice(
        [
            (f"for (int j = {start}; j < {stop}; j += {step})", range(start, stop, step)),
            (f"for (int j = {stop}; j >= {start}; j -= {step})", range(stop, start - 1, -step)),
            ("for (int j = 1; j <= n; j *= 2)", [1, 2, 4]),
        ]
    )
    touched = [
        eval(index.replace("/", "//"), dict(names))
        for x in range(ITEMS[0])
        for y in range(ITEMS[1])
        for j in turns
        for names in [{"x": x, "y": y, "j": j, "l": x % GROUP[0], "n": 5}]
        if eval(guard.replace("/", "//"), dict(names))
    ]
    # A buffer cannot be empty, and a constant or a local one cannot be large.
    if not touched or not 0 < max(touched) < 500:
        return statement(chance, name)
    text = f"{loop} if ({guard}) {form.format(p=name, i=index)}"
    return Statement(text, access, chance.choice(spaces.split()), max(touched) + width)


def generate(seed):
    chance = random.Random(seed)
    statements = [statement(chance, f"b{i}") for i in range(STATEMENTS)]
    parameters = "".join(f"{each.space} int* b{i}, " for i, each in enumerate(statements))
    lines = [
        "#define AT(p, i) (p)[i]",
        "typedef struct { int n; global int* data; } View;",
        "global int* shifted(global int* p, int by) { return p + by; }",
        f"kernel void k({parameters}global int* out, int n) {{",
        "  int x = get_global_id(0), y = get_global_id(1), l = get_local_id(0), sum = 0;",
        *(each.text for each in statements),
        f"  out[y * {ITEMS[0]} + x] = sum;\n}}",
    ]
    return "\n".join(lines), statements


def main(seed):
    import opencl as cl

    source, statements = generate(seed)
    # Oclgrind must see every access that the source makes.
    function = cl.kernel(cl.build(source, " ".join(sys.argv[2:])))
    for short in [None, *range(STATEMENTS)]:
        print("launch", file=sys.stderr, flush=True)
        counts = [each.elements - (i == short) for i, each in enumerate(statements)] + [24]
        spaces = [each.space for each in statements] + ["global"]
        buffers = [
            cl.Local(4 * count) if space == "local" else cl.buffer(range(count), "i")
            for count, space in zip(counts, spaces)
        ]
        cl.launch(function, [*buffers, 5], ITEMS, GROUP)
        sums = [cl.checksum(each) for each in buffers if not isinstance(each, cl.Local)]
        if short is None:
            print(sums)


if __name__ == "__main__":
    main(int(sys.argv[1]))
