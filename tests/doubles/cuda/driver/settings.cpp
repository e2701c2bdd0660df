#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "doubles/cuda/driver/call.hpp"

namespace cuda_double {
namespace {

std::string variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

int number(const char* name, int otherwise) {
  const std::string text = variable(name);
  return text.empty() ? otherwise : std::stoi(text);
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) pieces.push_back(piece);
  return pieces;
}

Fault read_fault(const std::string& rule) {
  Fault fault;
  for (const std::string& field : split(rule, ',')) {
    const std::string key = field.substr(0, field.find('='));
    const std::string value = field.substr(field.find('=') + 1);
    if (key == "kernel") {
      fault.kernel = value;
    } else if (key == "launch") {
      fault.launch = std::stoull(value);
    } else if (key == "error") {
      fault.error = std::stoi(value);
    } else if (key == "hang") {
      fault.hang_seconds = std::stod(value);
    } else {
      std::fprintf(stderr, "CUDA_DOUBLE_FAULT has no field \"%s\"\n", key.c_str());
      std::abort();
    }
  }
  return fault;
}

}  // namespace

Settings read_settings() {
  Settings settings = {};
  for (const std::string& rule : split(variable("CUDA_DOUBLE_FAULT"), ';')) {
    settings.faults.push_back(read_fault(rule));
  }
  for (const std::string& index : split(variable("CUDA_VISIBLE_DEVICES", "0,1"), ',')) {
    if ((index != "0" && index != "1") || settings.visible.size() == 2) break;
    settings.visible.push_back(std::stoi(index));
  }
  settings.device_bytes = static_cast<std::size_t>(number("CUDA_DOUBLE_DEVICE_MIB", 1024)) << 20;
  settings.context_bytes = static_cast<std::size_t>(number("CUDA_DOUBLE_CONTEXT_MIB", 64)) << 20;
  settings.version = number("CUDA_DOUBLE_VERSION", CUDA_VERSION);
  settings.init_error = number("CUDA_DOUBLE_INIT_ERROR", 0);
  settings.blocking = variable("CUDA_LAUNCH_BLOCKING") == "1";
  settings.run_ptx = variable("CUDA_DOUBLE_RUN_PTX");
  settings.stray_log = variable("CUDA_DOUBLE_STRAY_LOG");
  settings.ptx_folder = variable("CUDA_DOUBLE_KEEP_PTX");
  const std::string path = variable("CUDA_DOUBLE_TRACE");
  settings.trace =
      path.empty() ? -1 : open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  return settings;
}

void trace(const std::string& line) {
  const std::string whole = line + "\n";
  if (write(driver.settings.trace, whole.data(), whole.size()) < 0) std::abort();
}

void trace_call(const char* name, CUresult status) {
  trace(std::string("call ") + name + " " + std::to_string(status));
}

}  // namespace cuda_double
