// The program keeps its own programs and kernels, so all that it can ask of them is unchanged. This
// module builds a checked copy beside each, and launches that instead where a launch needs checks.
#include <cstdlib>
#include <cstring>

#include "watch/journal/settings.hpp"
#include "watch/layer/opencl/checked/driver.hpp"

namespace plainfault::bounds {
namespace {

const char* copy_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? strdup(value) : nullptr;
}

void install(cl_icd_dispatch& table) {
  settings = {copy_of(rewriter_variable), copy_of(cache_variable),
              std::getenv(no_proofs_variable) == nullptr,
              std::getenv(fast_math_variable) != nullptr};
  if (settings.rewriter == nullptr) return;
  cl = table;
  intercept_programs(table);
  intercept_kernels(table);
  intercept_waits(table);
}

const layers::opencl::Module enrolment(install);

}  // namespace
}  // namespace plainfault::bounds
