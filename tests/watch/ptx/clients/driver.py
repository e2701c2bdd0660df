"""As much of CUDA's driver API as it takes to launch a kernel."""

import ctypes
from ctypes import byref, c_size_t, c_void_p


class Driver:
    def __init__(self, library="libcuda.so.1"):
        self.api = ctypes.CDLL(library)
        self.call("cuInit", 0)
        self.context = c_void_p()
        self.call("cuCtxCreate_v2", byref(self.context), 0, 0)

    def call(self, name, *arguments):
        if status := getattr(self.api, name)(*arguments):
            raise RuntimeError(f"{name} gave {status}")

    def make(self, name, *arguments):
        made = c_void_p()
        self.call(name, byref(made), *arguments)
        return made

    def allocate(self, size):
        return self.make("cuMemAlloc_v2", c_size_t(size)).value

    def write(self, address, data):
        self.call("cuMemcpyHtoD_v2", c_void_p(address), data, c_size_t(len(data)))

    def read(self, address, size):
        data = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", data, c_void_p(address), c_size_t(size))
        return data.raw

    def load(self, image):
        return self.make("cuModuleLoadData", image)

    def launch(self, module, name, blocks, threads, parameters, shared=0):
        """Each parameter is given as its bytes."""
        function = self.make("cuModuleGetFunction", module, name.encode())
        pointers = (ctypes.c_char_p * len(parameters))(*parameters)
        shape = blocks, 1, 1, threads, 1, 1, shared
        self.call("cuLaunchKernel", function, *shape, None, pointers, None)

    def wait(self):
        return self.api.cuCtxSynchronize()

    def close(self):
        self.call("cuCtxDestroy_v2", self.context)
