#include "watch/collector/signature.hpp"

#include <cxxabi.h>

#include <cctype>
#include <cstdlib>
#include <memory>

#include "memory/diagnosis/phrases.hpp"

namespace plainfault::watch {
namespace {

/// The demangler refuses a symbol of over 1,024 letters, as CUTLASS's are. Its name comes first.
std::string leading_name(const std::string& symbol) {
  std::string name;
  std::size_t at = std::min(symbol.find_first_not_of("NL", 2), symbol.size());
  while (std::isdigit(static_cast<unsigned char>(symbol[at])) != 0) {
    char* start = nullptr;
    const std::size_t length = std::strtoull(&symbol[at], &start, 10);
    at = start - symbol.data();
    if (length > symbol.size() - at) return symbol;
    const bool is_unnamed = symbol.compare(at, 10, "_GLOBAL__N") == 0;
    if (!name.empty()) name += "::";
    name += is_unnamed ? "(anonymous namespace)" : symbol.substr(at, length);
    at += length;
    if (symbol[2] != 'N') break;
    if (symbol[at] == 'L') ++at;
  }
  if (name.empty()) return symbol;
  return symbol[at] == 'I' ? name + "<...>" : name;
}

/// A template's symbol has its return type, which may be a long way to say void.
std::string_view without_return_type(std::string_view name) {
  int depth = 0;
  for (std::size_t at = name.size(); at-- != 0;) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0 && name[at] == ' ') return name.substr(at + 1);
  }
  return name;
}

}  // namespace

Signature::Signature(const std::string& symbol) : name(symbol) {
  if (symbol.rfind("_Z", 0) != 0) return;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) {
    name = leading_name(symbol);
    return;
  }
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
    name = without_return_type(memory::short_name(std::string_view(whole).substr(0, at)).view());
    return;
  }
  types.clear();
}

}  // namespace plainfault::watch
