#include "sites.hpp"

#include <algorithm>

#include "memory/hash.hpp"

namespace plainfault::python {
namespace {

constexpr std::size_t most_callers = 1 << 16;

bool is_hidden(const PyCodeObject* code, const Landmarks& landmarks) {
  const std::string_view file = stored_text(code->co_filename);
  return std::any_of(landmarks.hidden.begin(), landmarks.hidden.end(),
                     [&](const auto& folder) { return file.substr(0, folder.size()) == folder; });
}

std::string shown_file(const PyCodeObject* code) {
  std::string file = utf8_text(code->co_filename);
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (const auto at = file.rfind(folder); at != file.npos) file.erase(0, at + folder.size());
  }
  return file;
}

}  // namespace

Caller::Caller(const Landmarks& landmarks) noexcept : in_python(frame) {
  bool placed = false;
  for (PythonFrame each = frame; each; each = each.outer()) {
    const PyCodeObject* code = each.code();
    if (code == landmarks.call_code) {
      PyObject* called = each.argument(0);
      if (module == nullptr && !backward) module = called;
      if (called == landmarks.model) model_call = each.call_number(2);
    } else if (code == landmarks.backward_code) {
      backward = module == nullptr;
      model_call = 0;  // A checkpoint calls it again in the same step.
    }
    if (placed) continue;
    placed = !is_hidden(code, landmarks);
    frame = placed ? each : each.outer();
  }
}

std::uint32_t Sites::number_of(const Site& site) {
  sites_.reserve(sites_.size() == sites_.capacity() ? 2 * sites_.size() + 64 : 0);
  const auto [found, is_new] = numbers_.try_emplace(site, sites_.size());
  if (is_new) sites_.push_back(&found->first);
  return found->second;
}

std::uint32_t Sites::number_of(const Caller& caller, const Landmarks& landmarks) {
  const char* kind = caller.module != nullptr ? Py_TYPE(caller.module)->tp_name : "";
  const auto path = landmarks.paths.find(caller.module);
  const bool has_path = path != landmarks.paths.end();
  // The address of a module outside the model may be reused, so it goes by its class.
  std::uint64_t key = memory::finish(caller.frame ? caller.frame.position() : 0);
  key = has_path ? memory::mix(key, reinterpret_cast<std::uintptr_t>(caller.module))
                 : memory::mix_text(key, caller.backward ? "backward" : kind);
  if (const auto known = by_caller_.find(key); known != by_caller_.end()) return known->second;

  const std::string label = has_path ? path->second : caller.backward ? "backward" : kind;
  // A ledger groups labels that differ only in numbers. Their classes tell such layers apart.
  const bool numbered = has_path && label.find_last_not_of("0123456789") == label.rfind('.');
  const Site site{label, numbered ? kind : "", caller.frame ? shown_file(caller.frame.code()) : "",
                  caller.frame ? caller.frame.line() : 0};
  if (by_caller_.size() == most_callers) by_caller_.clear();
  return by_caller_[key] = number_of(site);
}

}  // namespace plainfault::python
