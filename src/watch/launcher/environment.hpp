#pragma once

#include <string>

namespace plainfault::watch {

inline constexpr char layer_file[] = "libplainfault_layer.so";

/// The value of an environment variable, or `fallback` if it is unset or empty.
[[nodiscard]] std::string variable(const char* name, const char* fallback);

/// Puts `first` at the front of a variable that is a list with colons.
void prepend(const char* name, const std::string& first);

/// The folder of the layer and the command's other parts, found from the command's own file. Throws
/// if it lacks `wanted`.
[[nodiscard]] std::string find_helpers(const std::string& wanted);

}  // namespace plainfault::watch
