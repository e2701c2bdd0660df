// Names the module and the line that an allocation belongs to. Hooks on the model would change it:
// they turn off the fast path of PyTorch's transformer layers, and torch.compile traces them.
#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "frames.hpp"
#include "memory/containers/live_table.hpp"

namespace plainfault::python {

/// How to read PyTorch's frames. These addresses are only compared.
struct Landmarks {
  const void* call_code = nullptr;  ///< Of a module's call, with arguments self, args and kwargs.
  const void* backward_code = nullptr;
  std::vector<std::string> hidden;  ///< The stored text of folders whose lines are not shown.
  const PyObject* model = nullptr;
  std::unordered_map<const PyObject*, std::string> paths;
  const PyObject* compiled_model = nullptr;  ///< What torch.compile(model) returned.
};

/// What the calling thread is doing.
struct Caller {
  explicit Caller(const Landmarks& landmarks) noexcept;

  PythonFrame frame = PythonFrame::innermost();  ///< The innermost that is shown.
  PyObject* module = nullptr;                    ///< The innermost, unless `backward`.
  bool backward = false;
};

/// The number of the model's call that the calling thread is in, or 0.
std::uint64_t model_call(const Landmarks& landmarks) noexcept;

class Sites {
 public:
  /// A label, a scope, a file and a line. As in a ledger, labels that differ only in their numbers
  /// share a site, which then has a label such as "layers.#.mlp".
  using Site = std::tuple<std::string, std::string, std::string, unsigned>;

  std::uint32_t number_of(const Site& site);
  std::uint32_t number_of(const Caller& caller, const Landmarks& landmarks);
  const Site& operator[](std::uint32_t number) const { return sites_[number]; }

  /// For when a module's address has come to stand for another path.
  void forget_callers();

 private:
  std::size_t index_of(std::uint64_t key, const Caller& caller, const Landmarks& landmarks);

  std::map<Site, std::uint32_t> numbers_;
  std::vector<Site> sites_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> callers_;  ///< A key, and a site's number.
  memory::LiveTable indices_;  ///< From a key. Its `bytes` are an index into `callers_`.
  std::size_t last_ = 0;
};

}  // namespace plainfault::python
