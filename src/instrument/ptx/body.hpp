#pragma once

#include "instrument/ptx/module.hpp"

namespace plainfault::ptx {

struct Statement {
  enum class Kind : std::uint8_t { instruction, label, open, close, declaration };

  /// Whether the opcode has this after its first word, as "ld.global.u32" has "global".
  [[nodiscard]] bool has(std::string_view modifier) const;

  /// The last word of the opcode that is a type, in bytes, or 0.
  [[nodiscard]] unsigned type_bytes() const;

  /// The registers that it may set.
  [[nodiscard]] std::vector<std::string_view> results() const;

  Kind kind = Kind::instruction;
  std::string_view text;   ///< With no final semicolon or colon.
  std::string_view guard;  ///< Such as "%p1" or "!%p1".
  std::string_view opcode;
  std::string_view name;  ///< The opcode's first word.
  std::vector<std::string_view> operands;
  unsigned depth = 0;     ///< Of braces.
  std::string_view file;  ///< By .loc.
  unsigned line = 0;
};

/// The statements of a kernel or a function, but for those that only a debugger needs.
class Body {
 public:
  /// Throws Refusal.
  Body(const Module& module, const Module::Item& item);

  /// 0 for a predicate. Nothing if no register has that name, or those that do differ.
  [[nodiscard]] std::optional<unsigned> register_bytes(std::string_view name) const;

  std::vector<Statement> statements;
  std::vector<Variable> variables;  ///< Those that it declares in shared and local memory.

 private:
  void declare(std::string_view text);

  /// By a whole name, or by what a numbered family's begin with.
  std::unordered_map<std::string_view, std::optional<unsigned>> registers_;
};

/// An operand such as "[%rd1+8]".
struct Location {
  [[nodiscard]] static std::optional<Location> in(std::string_view operand);

  std::string_view base;
  std::int64_t offset = 0;
};

}  // namespace plainfault::ptx
