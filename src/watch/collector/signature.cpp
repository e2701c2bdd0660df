#include "watch/collector/signature.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "memory/diagnosis/phrases.hpp"

namespace plainfault::watch {

Signature::Signature(const std::string& symbol) : name(symbol) {
  if (symbol.rfind("_Z", 0) != 0) return;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) return;
  whole = text.get();
  // Numba's tags encode its options in a hundred letters.
  for (std::size_t tag; (tag = whole.find("[abi:")) != std::string::npos;)
    whole.erase(tag, std::min(whole.find(']', tag), whole.size()) + 1 - tag);
  name = whole;
  if (whole.rfind("void ", 0) == 0) name = whole.erase(0, 5);
  if (whole.empty() || whole.back() != ')') return;

  // From the end, since a template's arguments can hold whole signatures.
  int depth = 0;
  std::size_t type_end = whole.size() - 1;
  for (std::size_t at = whole.size(); at-- != 0;) {
    const char letter = whole[at];
    if (letter == ')' || letter == '>') ++depth;
    if (letter == '(' || letter == '<') --depth;
    if (depth != 0 && (depth != 1 || letter != ',')) continue;
    const std::size_t start = std::min(at + (depth == 0 ? 1 : 2), type_end);
    if (start != type_end) types.insert(types.begin(), whole.substr(start, type_end - start));
    type_end = at;
    if (depth != 0) continue;
    name = memory::short_name(std::string_view(whole).substr(0, at)).view();
    return;
  }
  types.clear();
}

}  // namespace plainfault::watch
