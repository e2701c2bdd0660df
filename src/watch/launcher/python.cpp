#include "watch/launcher/python.hpp"

#include <nlohmann/json.hpp>

#include "watch/launcher/environment.hpp"

namespace plainfault::watch {

void inject_python(const RunOptions& options, const std::string& helpers, bool sees_cuda) {
  const nlohmann::json settings = {{"layer", helpers + '/' + layer_file},
                                   {"memory_limit", options.memory_limit},
                                   {"check_indices", options.checking.enabled},
                                   {"check_finite", options.check_finite},
                                   {"cuda_is_watched", sees_cuda}};
  const std::string text = settings.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  setenv("PLAINFAULT_RUN_TORCH", text.c_str(), 1);
  const std::string others = variable("PYTHONPATH", "");
  setenv("PYTHONPATH", (others + (others.empty() ? "" : ":") + helpers + "/python").c_str(), 1);
}

}  // namespace plainfault::watch
