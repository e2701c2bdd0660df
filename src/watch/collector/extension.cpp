#include "watch/collector/extension.hpp"

namespace plainfault::tools {
namespace {

std::vector<Extension*>& enrolled() {
  static std::vector<Extension*> extensions;
  return extensions;
}

}  // namespace

Extension::Extension(const char* name) : name_(name) { enrolled().push_back(this); }

const std::vector<Extension*>& Extension::all() { return enrolled(); }

}  // namespace plainfault::tools
