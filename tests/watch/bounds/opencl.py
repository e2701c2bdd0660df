"""Just enough of OpenCL for the programs that these tests run under plainfault."""

import array
import ctypes
import zlib
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

library = ctypes.CDLL("libOpenCL.so.1")


def converted(arguments):
    return [c_size_t(each) if isinstance(each, int) else each for each in arguments]


def status_of(name, *arguments):
    return getattr(library, "cl" + name)(*converted(arguments))


def call(name, *arguments):
    status = status_of(name, *arguments)
    assert status == 0, f"cl{name} gave {status}"


def pointer_from(name, *arguments):
    function = getattr(library, "cl" + name)
    function.restype = c_void_p
    return c_void_p(function(*converted(arguments)))


def make(name, *arguments):
    status = c_int()
    made = pointer_from(name, *arguments, byref(status))
    assert status.value == 0, f"cl{name} gave {status.value}"
    return made


def info(name, *subject):
    size = c_size_t()
    call(name, *subject, 0, None, byref(size))
    value = ctypes.create_string_buffer(size.value)
    call(name, *subject, size, value, None)
    return value.raw


def sizes(values):
    return (c_size_t * len(values))(*values) if values else None


class Local:
    def __init__(self, size):
        self.size = size


platform, device = c_void_p(), c_void_p()
call("GetPlatformIDs", 1, byref(platform), None)
call("GetDeviceIDs", platform, c_uint64(0xFFFFFFFF), 1, byref(device), None)
context = make("CreateContext", None, 1, byref(device), None, None)
queue = make("CreateCommandQueue", context, device, 0)


def buffer(values, code="f"):
    data = array.array(code, values).tobytes()
    return make("CreateBuffer", context, 1 << 5, len(data), data)


def part(parent, offset, size):
    return make("CreateSubBuffer", parent, 0, 0x1220, sizes([offset, size]))


def read(memory, code="f"):
    data = ctypes.create_string_buffer(
        int.from_bytes(info("GetMemObjectInfo", memory, 0x1102), "little")
    )
    call("EnqueueReadBuffer", queue, memory, 1, 0, len(data), data, 0, None, None)
    return array.array(code, data.raw)


def checksum(memory):
    return zlib.crc32(read(memory, "B"))


def source_program(source):
    return make("CreateProgramWithSource", context, 1, byref(c_char_p(source.encode())), None)


def build(source, options=""):
    program = source_program(source)
    status = status_of("BuildProgram", program, 0, None, options.encode(), None, None)
    assert status == 0, info("GetProgramBuildInfo", program, device, 0x1183).decode()
    return program


def kernel(program, name="k"):
    return make("CreateKernel", program, name.encode())


def set_arguments(function, *arguments):
    for index, each in enumerate(arguments):
        if isinstance(each, Local):
            call("SetKernelArg", function, index, each.size, None)
        else:
            value = c_int(each) if isinstance(each, int) else each
            call("SetKernelArg", function, index, ctypes.sizeof(value), byref(value))


def launch(function, arguments, items, group=None, offset=None, after=None, on=queue):
    set_arguments(function, *arguments)
    event = c_void_p()
    waits = (1, byref(after)) if after else (0, None)
    shape = (len(items), sizes(offset), sizes(items), sizes(group))
    call("EnqueueNDRangeKernel", on, function, *shape, *waits, byref(event))
    return event


def finish():
    call("Finish", queue)
