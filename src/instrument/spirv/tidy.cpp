#include "instrument/spirv/tidy.hpp"

#include <algorithm>
#include <set>

namespace plainfault::spirv {
namespace {

template <class Instructions, class Predicate>
void erase_where(Instructions& instructions, const Predicate& predicate) {
  instructions.erase(std::remove_if(instructions.begin(), instructions.end(), predicate),
                     instructions.end());
}

bool is_non_semantic_set(const Instruction& instruction) {
  return instruction.op == spv::OpExtInstImport &&
         instruction.text(1).rfind("NonSemantic.", 0) == 0;
}

void add_callees(Module& module, Id id, std::set<Id>& live) {
  for (std::vector<Id> waiting = {id}; !waiting.empty();) {
    const Id next = waiting.back();
    waiting.pop_back();
    if (!live.insert(next).second) continue;
    for (const Instruction& call : module.function(next)) {
      if (call.op == spv::OpFunctionCall) waiting.push_back(call.operands[callee]);
    }
  }
}

void remove_unused_functions(Module& module) {
  std::set<Id> live;
  for (const Function& function : module.functions) {
    const Id id = function.front().result;
    if (module.name(id).rfind("pf_", 0) != 0) add_callees(module, id, live);
  }
  module.functions.remove_if(
      [&](const Function& function) { return live.count(function.front().result) == 0; });
}

// Names and decorations of ids that are gone.
void remove_dangling(Module& module) {
  std::set<Id> defined;
  const auto note = [&](const Instruction& instruction) { defined.insert(instruction.result); };
  std::for_each(module.globals.begin(), module.globals.end(), note);
  for (const Function& code : module.functions) std::for_each(code.begin(), code.end(), note);
  module.globals.remove_if([&](const Instruction& global) {
    return (global.op == spv::OpName || global.op == spv::OpDecorate) &&
           defined.count(global.operands[0]) == 0;
  });
}

std::set<Id> used_ids(const Module& module) {
  std::set<Id> used;
  const auto note = [&](const Instruction& instruction) {
    for (const std::size_t operand : instruction.id_operands) {
      const Id id = instruction.operands[operand];
      if (id != instruction.result) used.insert(id);
    }
  };
  std::for_each(module.globals.begin(), module.globals.end(), note);
  for (const Function& code : module.functions) std::for_each(code.begin(), code.end(), note);
  return used;
}

}  // namespace

void remove_source(Module& module) {
  const auto is_source = [](const Instruction& instruction) {
    return instruction.op == spv::OpSource || instruction.op == spv::OpSourceContinued ||
           instruction.op == spv::OpModuleProcessed || instruction.op == spv::OpLine ||
           instruction.op == spv::OpNoLine;
  };
  module.globals.remove_if(is_source);
  for (Function& function : module.functions) erase_where(function, is_source);
}

void remove_non_semantic(const Module& module, Function& function) {
  erase_where(function, [&](const Instruction& instruction) {
    return instruction.op == spv::OpExtInst &&
           is_non_semantic_set(
               *module.find(spv::OpExtInstImport, 0, instruction.operands[instruction_set]));
  });
}

void remove_unused(Module& module) {
  for (Function& function : module.functions) {
    erase_where(function, [](const Instruction& next) { return next.op == spv::OpNop; });
  }
  remove_unused_functions(module);
  remove_dangling(module);
  const std::set<Id> used = used_ids(module);
  module.globals.remove_if([&](const Instruction& global) {
    return (global.op == spv::OpString || is_non_semantic_set(global)) &&
           used.count(global.result) == 0;
  });
  if (std::any_of(module.globals.begin(), module.globals.end(), is_non_semantic_set)) return;
  module.globals.remove_if([](const Instruction& global) {
    return global.op == spv::OpExtension && global.text(0) == "SPV_KHR_non_semantic_info";
  });
}

}  // namespace plainfault::spirv
