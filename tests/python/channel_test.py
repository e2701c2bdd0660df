import array
import ctypes
import mmap
import random

import numpy as np
import plainfault
import pytest
from gather_kernel import EVIDENCE, MESSAGE, device_channel, failed_bytes, launch_bare
from plainfault import AcceleratorError, Launch, channel

REPORT = f"{MESSAGE}\n{EVIDENCE}\n  launch   #7"


def tensor(data, dtype):
    import torch

    return torch.frombuffer(bytearray(data), dtype=getattr(torch, dtype))


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory.write(data)
    return memory


class Remote:
    """An array on a device, which counts the bytes that are copied from it."""

    def __init__(self, memory, copied=None):
        self.memory, self.shape, self.dtype = memory, memory.shape, memory.dtype
        self.copied = [] if copied is None else copied

    def __getitem__(self, index):
        return type(self)(self.memory[index], self.copied)

    def __dlpack_device__(self):
        return 2, 0

    def read(self):
        self.copied.append(self.memory.nbytes)
        return self.memory.copy()

    def write(self, host):
        self.memory[...] = host


class LikePyTorch(Remote):
    cpu, copy_ = Remote.read, Remote.write

    def is_contiguous(self):
        return self.memory.flags.c_contiguous


class LikeNumba(Remote):
    copy_to_host, copy_to_device = Remote.read, Remote.write
    is_c_contiguous = LikePyTorch.is_contiguous


class DLPackAlone(Remote):
    def __dlpack__(self, *, dl_device=None, copy=None, **options):
        assert (dl_device, copy) == ((1, 0), True)
        return self.read().__dlpack__(**options)


def words(data):
    return np.frombuffer(data, np.uint32).copy()


WRITABLE = {
    "bytearray": bytearray,
    "memoryview": lambda data: memoryview(bytearray(data)),
    "array": lambda data: array.array("I", data),
    "ctypes": lambda data: (ctypes.c_char * len(data)).from_buffer_copy(data),
    "mmap": mapped,
    "numpy": words,
    "numpy_matrix": lambda data: words(data).view(np.float16).reshape(2, -1),
    "numpy_larger": lambda data: words(data + bytes(64)),
    "numpy_unaligned": lambda data: np.frombuffer(bytearray(b"x" + data), np.uint8)[1:],
    "torch": lambda data: tensor(data, "uint8"),
    "torch_bfloat16": lambda data: tensor(data, "bfloat16"),
    "like_pytorch": lambda data: LikePyTorch(words(data)),
    "like_numba": lambda data: LikeNumba(words(data)),
}


@pytest.mark.parametrize("make", WRITABLE.values(), ids=WRITABLE)
def test_fault_is_raised_once_from_any_array(make):
    faults = make(failed_bytes())
    assert channel.failed(faults)
    with pytest.raises(AcceleratorError) as raised:
        channel.raise_if_failed(faults)
    assert str(raised.value) == REPORT
    assert not channel.failed(faults)
    channel.raise_if_failed(faults)


@pytest.mark.parametrize("make", WRITABLE.values(), ids=WRITABLE)
def test_channel_is_made_in_any_array(make):
    faults = make(b"\xff" * channel.size)
    assert channel.failed(faults)
    assert channel.init(faults) is faults
    assert channel.decode(faults).ok and not channel.failed(faults)


@pytest.mark.parametrize("make", [bytes, lambda data: DLPackAlone(words(data))])
def test_read_only_array_is_decoded_and_left_as_it_was(make):
    faults = make(failed_bytes())
    with pytest.raises(AcceleratorError) as raised:
        channel.raise_if_failed(faults)
    assert str(raised.value) == REPORT
    assert channel.failed(faults)
    for call in channel.init, channel.reset:
        with pytest.raises(
            ValueError, match=r"^cannot make a channel in this \w+: it is read-only$"
        ):
            call(faults)


def test_clean_channel_costs_a_copy_of_its_summary_alone():
    faults = LikePyTorch(channel.init(np.empty(channel.size // 4, np.uint32)))
    channel.raise_if_failed(faults)
    assert faults.copied == [channel.summary_size]


def test_channel_on_a_device_reports_and_goes_on():
    faults = device_channel()
    assert launch_bare(faults, [3, 5, 100], tag=7) == [3, 5, 0]
    with pytest.raises(AcceleratorError) as raised:
        channel.raise_if_failed(faults, {7: "embedding"}.get)
    assert str(raised.value) == REPORT + ' "embedding"'
    assert launch_bare(faults, [3, 5, 99], tag=8) == [3, 5, 99]
    channel.raise_if_failed(faults)


@pytest.mark.parametrize(("order", "second"), [("in_order", [-1]), ("any_order", [4])])
def test_reset_keeps_the_order(order, second):
    faults = device_channel(channel.Order(order))
    for _ in range(2):
        launch_bare(faults, [100], tag=1)
        assert launch_bare(faults, [4], tag=2) == second
        channel.reset(faults)


@pytest.mark.parametrize("call", [channel.init, channel.failed, channel.raise_if_failed])
def test_strided_view_on_a_device_is_refused(call):
    host = np.zeros(channel.size, np.uint32)
    for whole in LikePyTorch(host), LikeNumba(host), device_channel():
        with pytest.raises(ValueError, match=r"^a channel's array must be contiguous$"):
            call(whole[::2])


def test_fault_has_its_fields():
    launch = Launch(label="embedding", file="model.py", line=3, tensors=["x float32(2)"])
    assert channel.decode(failed_bytes(), lambda tag: launch).faults == [
        plainfault.Fault(
            MESSAGE,
            file="gather.cl",
            function="gather",
            line=5,
            count=1,
            thread=(2, 0, 0),
            first_thread_index=2,
            tag=7,
            launch=Launch(7, "embedding", "model.py", 3, ["x float32(2)"]),
            values=[100, 2, 0, 100],
        )
    ]


def test_fault_outlasts_a_callback_that_raises():
    faults = bytearray(failed_bytes())
    with pytest.raises(KeyError):
        channel.raise_if_failed(faults, {}.__getitem__)
    assert str(channel.decode(faults)) == f"error: {REPORT}"


def test_control_characters_in_a_label_are_escaped():
    report = channel.decode(failed_bytes(), lambda tag: "a\x1b[2Jb\udcff")
    assert str(report).endswith('#7 "a\\x1b[2Jb\\udcff"')


def test_array_that_was_never_a_channel_says_so():
    with pytest.raises(AcceleratorError, match="it was never initialised"):
        channel.raise_if_failed(bytearray(channel.size))


def test_scribbled_channel_never_gives_another_message():
    generator = random.Random(1)
    for _ in range(200):
        faults = bytearray(failed_bytes())
        used = [at for at in range(channel.summary_size + 4096) if faults[at]]
        faults[generator.choice(used)] ^= generator.randrange(1, 256)
        report = channel.decode(faults)
        assert not report.ok
        assert {fault.message for fault in report.faults} <= {MESSAGE}


@pytest.mark.parametrize("call", [channel.init, channel.decode, channel.raise_if_failed])
@pytest.mark.parametrize(
    ("given", "kind", "message"),
    [
        (bytearray(8), ValueError, f"a channel needs {channel.size} bytes, and this array has 8"),
        (np.zeros(2 * channel.size)[::2], ValueError, "a channel's array must be contiguous"),
        (np.zeros(channel.size, object), ValueError, "a channel's array must hold numbers"),
        ([0], TypeError, "a channel must be in an array or in bytes of the host, not in list"),
    ],
    ids=["small", "strided", "objects", "list"],
)
def test_wrong_array_is_refused(call, given, kind, message):
    with pytest.raises(kind) as raised:
        call(given)
    assert str(raised.value) == message
