"""`%load_ext plainfault`, in IPython's own shell."""

import re

import plainfault
import pytest
import torch

interactive = pytest.importorskip("IPython.core.interactiveshell")


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """Runs a cell, and gives its error."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: None)
    monkeypatch.setitem(interactive.sys.modules, "__main__", interactive.sys.modules["__main__"])
    monkeypatch.setattr(interactive.InteractiveShell, "init_virtualenv", lambda self: None)
    config = pytest.importorskip("traitlets.config").Config(
        {"HistoryManager": {"enabled": False}, "InteractiveShell": {"xmode": "Minimal"}}
    )
    shell = interactive.InteractiveShell(config=config)

    def run(source):
        return shell.run_cell(source).error_in_exec

    assert (
        run("import torch; model = torch.nn.ModuleDict({'in': torch.nn.Embedding(9, 4)})") is None
    )
    assert run("%load_ext plainfault") is None
    yield run
    run("%unload_ext plainfault")
    shell.reset(new_session=False)


def text(error):
    return re.sub(r"<ipython-input-\S*>", "<cell>", str(error))


LOOK_UP = "model['in'](torch.tensor([9]))"


def test_cells_that_follow_are_explained_until_it_is_unloaded(cell):
    cell("%reload_ext plainfault")
    assert text(cell(LOOK_UP)) == (
        """index 9 at position 0 is out of bounds for dimension 0 with size 9
  at       in, <cell>:1
  failed   once
  launch   #1 "embedding", with weight float32(9, 4), indices int64(1)
  module   Embedding(9, 4)
  step     1, counting the calls of Embedding"""
    )
    cell("%unload_ext plainfault")
    assert text(cell(LOOK_UP)) == "index out of range in self"


def test_check_in_pytorchs_python_is_explained_on_every_python(cell, capsys):
    cell("x = torch.ones(2, 3)")
    cell("torch.nn.functional.dropout(x, 2.0)")
    assert "".join(capsys.readouterr()).count("\n  with     input float32(2, 3)\n") == 1


def test_options_set_a_limit_over_many_cells_and_save_the_record(cell, tmp_path):
    assert cell("%plainfault --memory-limit 6MiB --no-bounds") is None
    assert text(cell(LOOK_UP)).startswith("index out of range in self\n  from     embedding\n")
    assert cell("kept = torch.ones(1 << 20)") is None
    error = cell("torch.ones(1 << 20)")
    assert isinstance(error, torch.OutOfMemoryError)
    assert " 4.0 MiB in 1 allocation, at <cell>:1\n" in text(error) + "\n"
    assert cell(f"%plainfault -o '{tmp_path}/my run.json'") is None
    record = plainfault.load_record(tmp_path / "my run.json")
    assert [fault.kind for fault in record.faults] == ["argument", "allocation"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("--bounds", "unrecognized arguments: --bounds"),
        (
            "--memory-limit lots",
            '--memory-limit must be a number of bytes above 0, or a size such as "8GiB", '
            "not 'lots'",
        ),
        (
            "-o a.json --no-bounds",
            "--output saves what has happened so far, and takes no other option",
        ),
    ],
)
def test_bad_option_is_refused_and_the_watching_goes_on(cell, line, complaint):
    assert str(cell(f"%plainfault {line}")).splitlines()[0] == complaint
    assert isinstance(cell(LOOK_UP), plainfault.AcceleratorError)


def test_nan_is_reported_as_its_cell_ends_and_only_then(cell, capsys):
    cell("%plainfault --check-finite")
    cell("half = torch.nn.Linear(1, 1, bias=False).half(); half.weight.data.fill_(300); pass")
    assert cell("y = half(torch.tensor([[300.0]]).half())") is None
    assert cell("y = half(torch.tensor([[1.0]]).half())") is None
    assert re.findall("^plainfault: .*", capsys.readouterr().err, re.MULTILINE) == [
        'plainfault: error: mm overflowed float16 in "Linear"'
    ]
