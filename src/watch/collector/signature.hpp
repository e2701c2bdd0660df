#pragma once

#include <string>
#include <vector>

namespace plainfault::watch {

/// What a kernel's symbol says of it. One that is not C++'s is only a name.
struct Signature {
  explicit Signature(const std::string& symbol);

  std::string name;   ///< With no return type, parameters or arguments of templates.
  std::string whole;  ///< Demangled.
  std::vector<std::string> types;
};

}  // namespace plainfault::watch
