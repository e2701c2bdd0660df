// plainfault-trial DRIVER DEVICE OPTIONS: builds the OpenCL C on stdin, and makes its kernels. It
// loads the driver's own file, since the user's program may have a loader that finds other drivers.
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <iostream>
#include <iterator>

#include "watch/journal/trial_steps.hpp"
#include "watch/layer/opencl/ask.hpp"

namespace {

using namespace plainfault;
using layers::opencl::ask_text;

constexpr cl_uint most = 64;

template <class Handle>
const cl_icd_dispatch& functions_of(Handle handle) {
  return **reinterpret_cast<const cl_icd_dispatch* const*>(handle);
}

std::vector<cl_platform_id> platforms_of(const char* driver) {
  void* library = dlopen(driver, RTLD_NOW);
  auto* find = reinterpret_cast<void* (*)(const char*)>(
      library != nullptr ? dlsym(library, "clGetExtensionFunctionAddress") : nullptr);
  auto* list = reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(
      find != nullptr ? find("clIcdGetPlatformIDsKHR") : nullptr);
  std::vector<cl_platform_id> platforms(most);
  cl_uint count = 0;
  if (list != nullptr) list(most, platforms.data(), &count);
  platforms.resize(std::min(count, most));
  return platforms;
}

cl_device_id find_device(const char* driver, std::string_view name) {
  for (cl_platform_id platform : platforms_of(driver)) {
    const cl_icd_dispatch& cl = functions_of(platform);
    cl_device_id devices[most] = {};
    cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, most, devices, nullptr);
    for (cl_device_id device : devices) {
      if (device != nullptr && ask_text(cl.clGetDeviceInfo, device, CL_DEVICE_NAME) == name) {
        return device;
      }
    }
  }
  return nullptr;
}

void build(cl_context context, const char* source, const char* options) {
  const cl_icd_dispatch& cl = functions_of(context);
  cl_program program = cl.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  if (cl.clBuildProgram(program, 0, nullptr, options, nullptr, nullptr) != CL_SUCCESS) return;
  cl_uint count = 0;
  cl.clCreateKernelsInProgram(program, 0, nullptr, &count);
  std::vector<cl_kernel> kernels(count);
  cl.clCreateKernelsInProgram(program, count, kernels.data(), nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "plainfault-trial is a part of `plainfault run`, and has no use of its own.\n";
    return 2;
  }
  // A crash is expected here, so it leaves no core and prints nothing. The user's program waits.
  prctl(PR_SET_DUMPABLE, 0);
  alarm(300);
  const std::string source(std::istreambuf_iterator<char>(std::cin), {});
  const int answer = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  const auto say = [&](std::string_view word) {
    return write(answer, word.data(), word.size()) > 0;
  };

  cl_device_id device = find_device(argv[1], argv[2]);
  if (device == nullptr) _exit(1);
  cl_context context =
      functions_of(device).clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  if (context == nullptr || !say(bounds::trial_began)) _exit(1);
  build(context, source.c_str(), argv[3]);
  _exit(say(bounds::trial_ended) ? 0 : 1);
}
