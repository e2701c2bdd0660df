#include <plainfault/memory/scope.hpp>

#include <algorithm>

#include "memory/ledger/scope_path.hpp"

namespace plainfault {
namespace {

constexpr std::size_t max_path = 255;
constexpr std::string_view cut_mark = "...";

struct Path {
  std::size_t size;
  char text[max_path + cut_mark.size()];
};

thread_local Path path;

void append(std::string_view text) {
  if (path.size > max_path) return;
  const std::size_t kept = std::min(text.size(), max_path - path.size);
  const bool cut = kept < text.size();
  path.size += text.copy(path.text + path.size, kept);
  if (cut) path.size += cut_mark.copy(path.text + path.size, cut_mark.size());
}

}  // namespace

std::size_t memory::enter_scope(std::string_view name) noexcept {
  const std::size_t outer = path.size;
  if (outer != 0 && !name.empty()) append("/");
  append(name);
  return outer;
}

void memory::leave_scope(std::size_t outer) noexcept { path.size = std::min(outer, path.size); }

MemoryScope::MemoryScope(std::string_view name) noexcept : outer_(memory::enter_scope(name)) {}

MemoryScope::~MemoryScope() { memory::leave_scope(outer_); }

std::string_view MemoryScope::current() noexcept { return {path.text, path.size}; }

}  // namespace plainfault
