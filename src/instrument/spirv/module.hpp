#pragma once

#include <spirv/unified1/spirv.hpp>

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <vector>

namespace plainfault::spirv {

using Id = std::uint32_t;
using Words = std::vector<std::uint32_t>;

struct Instruction {
  spv::Op op = spv::OpNop;
  /// The words after the opcode.
  Words operands = {};
  /// The id that it defines, or 0.
  Id result = 0;
  /// Which operands are ids, the result included. Only a parsed instruction knows.
  std::vector<std::size_t> id_operands = {};

  /// The string that starts at this operand.
  [[nodiscard]] std::string text(std::size_t operand) const;
};

/// From its OpFunction to its OpFunctionEnd.
using Function = std::vector<Instruction>;

/// A valid SPIR-V module, as lists that can be edited.
class Module {
 public:
  /// Throws std::runtime_error unless the words are a valid module, in either byte order.
  explicit Module(const Words& words);

  /// Throws std::runtime_error if the edits have left it invalid.
  [[nodiscard]] Words write() const;

  /// Throws std::runtime_error past the limit on ids.
  [[nodiscard]] Id new_id();

  /// The id of a constant of a 32-bit type.
  [[nodiscard]] Id constant(Id type, std::uint32_t value);

  /// The first global instruction of this kind that has `value` as that operand, or null.
  [[nodiscard]] const Instruction* find(spv::Op op, std::size_t operand, std::uint32_t value) const;

  /// A function's name in the source, without the parameters that glslang adds. It may be empty.
  [[nodiscard]] std::string name(Id function) const;

  [[nodiscard]] Function& function(Id id) { return *by_id_.at(id); }
  void add(Function function);

  /// Everything ahead of the first function.
  std::list<Instruction> globals;
  std::list<Function> functions;

 private:
  std::uint32_t version_ = 0;
  std::uint32_t generator_ = 0;
  Id bound_ = 0;
  std::map<Id, Function*> by_id_;
  std::map<Id, std::string> names_;
  std::map<std::pair<Id, std::uint32_t>, Id> constants_;
};

// The operands of an OpFunctionCall.
inline constexpr std::size_t callee = 2;
inline constexpr std::size_t first_argument = 3;

// The operands of an OpExtInst.
inline constexpr std::size_t instruction_set = 2;
inline constexpr std::size_t first_extended_operand = 4;

}  // namespace plainfault::spirv
