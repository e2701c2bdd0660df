"""Each way in which a process or a thread of a watched program can end."""

PROGRAM = """\
import multiprocessing, os, signal, sys, threading

def misfit(width):
    import torch
    torch.nn.Sequential(torch.nn.Linear(3, 4))(torch.ones(2, width))

def late_import():
    import torch
    raise TimeoutError("no answer from rank 1")

def killed():
    try:
        misfit(4)
    except RuntimeError:
        os.kill(os.getpid(), signal.SIGKILL)

def healthy():
    torch.ones(12345, dtype=torch.uint8)

def bad_probability(rank):
    torch.nn.functional.dropout(torch.ones(3), 2.0)

def child(method, target, *args):
    process = multiprocessing.get_context(method).Process(target=target, args=args)
    process.start()
    process.join()
    print(process.exitcode, flush=True)

if __name__ == "__main__":
    child("fork", late_import)
    import torch
    child("fork", killed)
    child("fork", healthy)
    child("fork", len, "")
    child("spawn", misfit, 5)
    print(len(list(torch.utils.data.DataLoader(torch.ones(8, 2), num_workers=1))))
    thread = threading.Thread(target=misfit, args=(6,))
    thread.start()
    thread.join()
    sys.excepthook = sys.__excepthook__
    torch.multiprocessing.start_processes(bad_probability, start_method="fork")
"""


def test_each_process_leaves_its_faults_and_says_which_ended_it(run):
    ran = run("program.py", source=PROGRAM)
    assert (ran.status, ran.output.split()) == (1, ["1", "-9", "0", "0", "1", "8"])
    faults = sorted(ran.record.faults, key=lambda each: each.time)
    assert [(it.kind, it.fatal, it.line, it.function) for it in faults] == [
        ("exception", True, 9, ""),
        ("argument", False, 5, "0"),
        ("argument", True, 5, "0"),
        ("argument", False, 5, "0"),
        ("argument", True, 21, ""),
        ("exception", True, 41, ""),
    ]
    assert faults[0].message == "TimeoutError: no answer from rank 1"
    assert faults[4].message == (
        "ValueError: dropout probability has to be between 0 and 1, but got 2.0"
    )
    assert "\n  with     input float32(2, 5)\n" in ran.errors
    assert len({it.process for it in faults}) == 5

    # Besides those, only the healthy child has a ledger: not the idle one, nor the loader's worker.
    others = [it for it in ran.record.ledgers if it.process not in {it.process for it in faults}]
    assert [it.totals.peak.bytes for it in others] == [12345]


LOADS = """\
import torch
def collate(labels):
    try:
        torch.ones(1)[torch.tensor(labels)]
    except IndexError:
        pass
    return torch.nn.functional.one_hot(torch.tensor(labels), 3)
list(torch.utils.data.DataLoader([3], 1, collate_fn=collate, num_workers=1,
                                 multiprocessing_context="fork"))
"""


def test_workers_fault_that_ends_the_program_is_not_said_to_be_survived(run, status_of_report):
    ran = run("program.py", source=LOADS)
    faults = sorted(ran.record.faults, key=lambda each: each.time)
    assert [(it.kind, it.fatal) for it in faults] == [
        ("check", False),
        ("check", True),
        ("exception", True),
    ]
    assert ran.errors.endswith(
        "plainfault: 2 faults raised in Python, with the explanation in each exception\n"
        "  survived index 3 at position 0 is out of bounds for dimension 0 with size 1, "
        "at program.py:4\n"
    )
    assert (ran.status, status_of_report()) == (1, 3)
