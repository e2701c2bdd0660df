#pragma once

#include <string>

namespace plainfault::tools {

/// The value of an environment variable, or `fallback` if it is unset or empty.
[[nodiscard]] std::string variable(const char* name, const char* fallback);

/// Puts `first` at the front of a variable that is a list with colons.
void prepend(const char* name, const std::string& first);

/// The folder that holds the layer, found from this program's own file. Throws if it is missing.
[[nodiscard]] std::string find_layers();

/// Sets the variables that make the loaders of child processes load the layer.
void enable_layers(const std::string& folder);

}  // namespace plainfault::tools
