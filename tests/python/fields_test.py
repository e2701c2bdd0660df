"""Each field that a C++ header declares must reach Python, and come back from a saved record."""

import dataclasses
import functools
import random
import re
import types
import typing
from pathlib import Path

import plainfault
import pytest
from plainfault import FaultReport, Ledger, MemorySnapshot, Record, Request

HEADERS = [
    "fault/fault.hpp",
    "memory/evidence.hpp",
    "memory/snapshot.hpp",
    "record/record.hpp",
]
STRUCT = re.compile(r" *struct (\w+)(?: : (\w+))? \{")
MEMBER = re.compile(r" +(?!return )[\w:<>,* ]+[ *](\w+)( = [^;]*|\{\})?;")


def declared():
    """The members of each struct, by its dotted name."""
    structs, path = {}, []
    for header in HEADERS:
        for line in Path(plainfault.get_include(), "plainfault", header).read_text().splitlines():
            if found := STRUCT.match(line):
                inherited = structs.get(".".join([*path, f"{found[2]}"]), structs.get(found[2], ()))
                path.append(found[1])
                structs[".".join(path)] = set(inherited)
            elif line.strip() == "};":
                del path[-1:]
            elif path and (found := MEMBER.match(line)):
                structs[".".join(path)].add(found[1])
    del structs["MemoryFault"]  # Python has it only as the base of MemorySnapshot.Fault.
    return structs


@pytest.mark.parametrize(("name", "members"), declared().items(), ids=list(declared()))
def test_each_member_of_a_struct_is_a_field_of_its_class(name, members):
    kind = functools.reduce(getattr, name.split("."), plainfault)
    assert {field.name for field in dataclasses.fields(kind)} == members


def made_up(kind, chance, name=""):
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        return kind(**{name: made_up(hint, chance, name) for name, hint in hints.items()})
    if origin in (types.UnionType, typing.Union):
        return made_up(chance.choice(parts), chance, name)
    if origin is list:
        return [made_up(parts[0], chance, name) for _ in range(chance.randint(1, 3))]
    if origin is tuple:
        return tuple(chance.randrange(99) for _ in range(3))
    if name in ("ledger", "site") and kind is int:
        return 0
    choices = {
        "dtype": ["unknown", "float16"],
        types.NoneType: [None],
        plainfault.Verdict: list(plainfault.Verdict),
        bool: [False, True],
        int: [chance.randrange(2**32), *((-(2**63), 2**64 - 1) if name == "values" else ())],
        float: [chance.random(), 2.0],
        str: ["", 'a, "b":3', "é\n\x1b"],
    }
    return chance.choice(choices.get(name) or choices[kind])


@pytest.mark.parametrize("seed", range(20))
def test_every_field_comes_back_from_a_saved_record(seed, tmp_path):
    record = made_up(Record, random.Random(seed))
    for ledger in record.ledgers:
        ledger.faults = []  # They are among the record's.
    plainfault.save_record(record, tmp_path / "record.json")
    assert repr(plainfault.load_record(tmp_path / "record.json")) == repr(record)


@pytest.mark.parametrize("seed", range(10))
def test_a_record_takes_every_field_of_a_report(seed):
    report, record = made_up(FaultReport, random.Random(seed)), Record()
    report.damage = report.damage or None
    record.add(report)

    def kept(name):
        return [getattr(each, name) for each in record.faults if getattr(each, name) is not None]

    assert report == FaultReport(
        kept("check"),
        *kept("dropped"),
        *kept("dropped_is_exact"),
        kept("skipped")[0],
        record.faults[0].message or None if record.faults[0].kind == "channel" else None,
        *kept("device"),
    )


@pytest.mark.parametrize("seed", range(10))
def test_a_record_takes_every_field_of_a_failed_allocation(seed):
    given, record = made_up(MemorySnapshot.Fault, random.Random(seed)), Record()
    given.kind, given.message = "allocation", "cause\nevidence"
    record.add(MemorySnapshot(faults=[given]))
    [fault] = record.faults
    kept = vars(fault) | {"message": f"{fault.message}\n{fault.details}"}
    assert {name: kept[name] for name in vars(given)} == vars(given)


def test_diagnosis_has_its_evidence_under_the_latest_name():
    ledger = Ledger()
    ledger.set_budget(1000)
    ledger.allocated(1, Request("", 900, file="a, b.py", line=3))
    assert ledger.rename(1, "weights")
    evidence = ledger.failed(Request("y", 400)).evidence
    assert (evidence.limit, evidence.shortfall, evidence.subject.file) == (1000, 300, __file__)
    assert [(x.label, x.bytes, x.file, x.line) for x in evidence.holders] == [
        ("weights", 900, "a, b.py", 3)
    ]


def test_a_record_says_that_work_was_skipped():
    record = Record()
    record.add(FaultReport([plainfault.Fault(message="bad")], skipped=True))
    assert "later launches that open with PF_EARLIER_FAULT skipped their work" in str(record)
