#include "watch/layer/opencl/checked/twin_program.hpp"

#include <algorithm>
#include <sstream>

#include "watch/layer/checks/cache.hpp"
#include "watch/layer/checks/rewriter.hpp"
#include "watch/layer/opencl/checked/macros.hpp"
#include "watch/layer/opencl/checked/trial.hpp"

namespace plainfault::bounds {
namespace {

bool is_current(const rewriter::Rewritten& rewritten) {
  return std::all_of(rewritten.files.begin(), rewritten.files.end(), [](const auto& file) {
    return rewriter::fingerprint(file.first) == file.second;
  });
}

std::string first_error(const std::string& log) {
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("rror") != std::string::npos) return ": " + line;
  }
  return {};
}

}  // namespace

TwinProgram::TwinProgram(Original original)
    : context_(std::move(original.context)),
      devices_(std::move(original.devices)),
      name_(ask_text(cl.clGetProgramInfo, original.program, CL_PROGRAM_KERNEL_NAMES)) {}

std::shared_ptr<TwinProgram> TwinProgram::from_source(Original original, std::string source,
                                                      std::string options) {
  auto program = std::make_shared<TwinProgram>(std::move(original));
  program->rewrite(request_for(program->devices_[0], std::move(source), std::move(options)));
  program->announce();
  return program;
}

std::shared_ptr<TwinProgram> TwinProgram::from_binary(Original original,
                                                      rewriter::Rewritten rewritten) {
  auto program = std::make_shared<TwinProgram>(std::move(original));
  program->rewritten_ = std::move(rewritten);
  program->announce();
  return program;
}

std::shared_ptr<TwinProgram> TwinProgram::refused(cl_program original, std::string reason) {
  rewriter::Rewritten nothing;
  nothing.refusal = std::move(reason);
  return from_binary({original, nullptr, {}}, std::move(nothing));
}

void TwinProgram::rewrite(rewriter::RewriteRequest request) {
  const std::string key = encode(request);
  if (auto cached = find_cached(key); cached && is_current(*cached)) {
    rewritten_ = std::move(*cached);
    return;
  }
  // Each corrected macro can uncover a branch that tests others.
  constexpr int attempts = 8;
  bool answered = false;
  std::string failure;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    rewritten_ = run_rewriter(request, answered);
    failure = rewritten_.refusal.empty() ? try_elsewhere(devices_[0], rewritten_) : "";
    if (!failure.empty()) break;
    if (rewritten_.refusal.empty()) failure = build();
    if (copy_ || !correct_macros(context_.get(), devices_[0], rewritten_.consulted, request)) break;
  }
  // A driver that failed may have been short of memory, so that is not remembered.
  if (answered && failure.empty()) store_cached(key, rewritten_);
  if (!failure.empty()) rewritten_.refusal = failure;
}

std::string TwinProgram::build() {
  const char* text = rewritten_.source.c_str();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> copy(cl.clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status));
  if (copy) {
    status = cl.clBuildProgram(copy.get(), static_cast<cl_uint>(devices_.size()), devices_.data(),
                               rewritten_.options.c_str(), nullptr, nullptr);
  }
  if (status != CL_SUCCESS) {
    return "the driver cannot build its checked copy" +
           first_error(
               ask_text(cl.clGetProgramBuildInfo, copy.get(), devices_[0], CL_PROGRAM_BUILD_LOG));
  }
  if (ask_text(cl.clGetProgramInfo, copy.get(), CL_PROGRAM_KERNEL_NAMES) ==
      rewriter::macros_differ_kernel) {
    return "it depends on macros of the driver that could not be learned";
  }
  copy_ = std::move(copy);
  return {};
}

void TwinProgram::announce() {
  std::vector<std::string> names;
  std::istringstream list(name_);
  for (std::string name; std::getline(list, name, ';');) names.push_back(name);
  if (names.empty()) {
    for (const auto& kernel : rewritten_.kernels) names.push_back(kernel.name);
  }
  coverage_.emplace(std::move(names));
  if (!rewritten_.refusal.empty()) return note_gap(rewritten_.refusal);
  for (const std::string& gap : rewritten_.gaps) note_gap("partly checked: " + gap);
}

Owned<cl_kernel> TwinProgram::make_kernel(const std::string& name) {
  std::call_once(built_, [&] {
    const std::string failure = copy_ ? "" : build();
    if (!failure.empty()) note_gap(failure);
  });
  if (!copy_) return nullptr;
  Owned<cl_kernel> kernel(cl.clCreateKernel(copy_.get(), name.c_str(), nullptr));
  if (!kernel) note_gap("the driver cannot make the checked copy of " + name);
  return kernel;
}

}  // namespace plainfault::bounds
