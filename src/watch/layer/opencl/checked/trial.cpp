#include "watch/layer/opencl/checked/trial.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "watch/journal/trial_steps.hpp"
#include "watch/layer/checks/helper.hpp"

namespace plainfault::bounds {
namespace {

// Intel's compilers for CPUs and GPUs, and Mesa's, have each ended a process over a checked kernel.
bool is_known_to_crash(const std::string& platform) {
  return platform.rfind("Intel", 0) == 0 || platform == "rusticl";
}

// The program's own, so that it finds the same driver, less what is loaded into the program.
std::vector<std::string> environment() {
  std::vector<std::string> kept;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const std::string_view name = text.substr(0, text.find('='));
    if (name != "OPENCL_LAYERS" && name != "LD_PRELOAD") kept.emplace_back(text);
  }
  return kept;
}

// A handle begins with its driver's table of functions, by which loaders find them.
std::string driver_file(cl_device_id device) {
  const auto* table = *reinterpret_cast<const cl_icd_dispatch* const*>(device);
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(table->clBuildProgram), &library);
  return library.dli_fname != nullptr ? library.dli_fname : "";
}

}  // namespace

std::string try_elsewhere(cl_device_id device, const rewriter::Rewritten& rewritten) {
  auto* platform = ask<cl_platform_id>(cl.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  if (!is_known_to_crash(ask_text(cl.clGetPlatformInfo, platform, CL_PLATFORM_NAME))) return {};
  const Reply reply =
      ask_helper({helper_file("plainfault-trial"), driver_file(device),
                  ask_text(cl.clGetDeviceInfo, device, CL_DEVICE_NAME), rewritten.options},
                 environment(), rewritten.source);
  if (!reply.failure.empty()) return reply.failure;
  const auto has = [&](std::string_view word) {
    return reply.text.find(word) != std::string::npos;
  };
  if (!has(trial_began)) return "its checked copy could not be tried in a process of its own";
  return has(trial_ended) ? "" : "the driver crashed or hung on its checked copy";
}

}  // namespace plainfault::bounds
