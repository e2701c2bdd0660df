#include "conformance/suite.hpp"

#include <algorithm>

namespace plainfault::conformance {

std::string kernel_source() {
  return
#include "kernels.inc.text"
      ;
}

std::uint32_t line_of(const std::string& site) {
  const std::string source = kernel_source();
  const std::string before = source.substr(0, source.find("// site: " + site + "\n"));
  return static_cast<std::uint32_t>(1 + std::count(before.begin(), before.end(), '\n'));
}

std::vector<std::string> summaries(const FaultReport& report) {
  std::vector<std::string> lines;
  if (report.damage != nullptr) lines.emplace_back(report.damage);
  if (report.device_failure) lines.push_back(report.device_failure->message);
  for (const Fault& fault : report.faults) {
    lines.push_back(
        fault.message + " [" + std::to_string(fault.count) + (fault.count_is_exact ? "" : "+") +
        (fault.thread_is_first ? " from " : " with ") + std::to_string(fault.thread[0]) + "]");
  }
  return lines;
}

std::vector<float> output(Device& device, std::size_t count) {
  std::vector<float> floats = device.output();
  floats.resize(count);
  return floats;
}

void Conformance::SetUp() {
  if (GetParam().missing == nullptr) return;
  if (const std::string reason = GetParam().missing(); !reason.empty()) GTEST_SKIP() << reason;
}

Device& Conformance::device() {
  if (!device_) device_ = GetParam().make(build_);
  return *device_;
}

FaultReport Conformance::run(const std::string& kernel, const Grid& grid, const Inputs& inputs) {
  device().launch(kernel, kernel, grid, inputs);
  return device().try_synchronize();
}

}  // namespace plainfault::conformance
