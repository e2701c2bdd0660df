#include "instrument/spirv/sites.hpp"

#include <plainfault/kernel/layout.h>
#include <plainfault/kernel/placeholders.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <plainfault/core/format.hpp>

#include <algorithm>
#include <stdexcept>

#include "instrument/spirv/lost_bytes.hpp"

namespace plainfault::spirv {
namespace {

[[noreturn]] void refuse(const ShaderSite& site, const std::string& reason) {
  throw std::runtime_error(site.file + ':' + std::to_string(site.line) + ": " + reason);
}

using Position = Function::iterator;

constexpr std::size_t max_sites = 4096;

[[noreturn]] void refuse_changed_module() {
  throw std::runtime_error(
      "its checks were optimized or stripped before the pass; compile with -g and without -O, and "
      "optimize after the pass");
}

// `set` may leave out a version number at the end.
bool is_extended(const Module& module, const Instruction& instruction, std::string_view set) {
  return instruction.op == spv::OpExtInst &&
         module.find(spv::OpExtInstImport, 0, instruction.operands[instruction_set])
                 ->text(1)
                 .rfind(set, 0) == 0;
}

// -g gives OpLine, and -gV gives DebugLine.
bool is_line(const Module& module, const Instruction& instruction) {
  return instruction.op == spv::OpLine ||
         (is_extended(module, instruction, "NonSemantic.Shader.DebugInfo.") &&
          instruction.operands[instruction_set + 1] == NonSemanticShaderDebugInfo100DebugLine);
}

std::pair<std::string, std::uint32_t> place(const Module& module, const Instruction* line) {
  if (line == nullptr) throw std::runtime_error("it has no line numbers; compile it with -g");
  if (line->op == spv::OpLine) {
    return {module.find(spv::OpString, 0, line->operands[0])->text(1), line->operands[1]};
  }
  // The instruction of kind `op` that an extended operand of `user` names.
  const auto named_by = [&](const Instruction& user, std::size_t operand, spv::Op op) {
    operand += first_extended_operand;
    if (operand >= user.operands.size()) refuse_changed_module();
    const Instruction* found = module.find(op, op == spv::OpString ? 0 : 1, user.operands[operand]);
    if (found == nullptr) refuse_changed_module();
    return found;
  };
  const Instruction* source = named_by(*line, 0, spv::OpExtInst);
  return {named_by(*source, 0, spv::OpString)->text(1),
          named_by(*line, 1, spv::OpConstant)->operands[2]};
}

// A shader's own debugPrintfEXT lacks the mark.
bool is_marker(const Module& module, const Instruction& instruction) {
  if (!is_extended(module, instruction, "NonSemantic.DebugPrintf") ||
      instruction.operands.size() != first_extended_operand + 2) {
    return false;
  }
  const Instruction* mark = module.find(spv::OpConstant, 1, instruction.operands.back());
  if (mark == nullptr || mark->operands[2] >> 8U != PF_MARK >> 8U) return false;
  if (mark->operands[2] != PF_MARK) {
    throw std::runtime_error("it was compiled with the kernel.h of another release of plainfault");
  }
  return true;
}

// The call that takes the result of `producer`, or `end`. glslang passes each argument in a
// variable of its own.
Position consumer(Position producer, Position end) {
  Id value = producer->result;
  return std::find_if(producer + 1, end, [&](const Instruction& next) {
    const Words& operands = next.operands;
    if (next.op == spv::OpStore && operands[1] == value) value = operands[0];
    return next.op == spv::OpFunctionCall &&
           std::count(operands.begin() + first_argument, operands.end(), value) != 0;
  });
}

// The call that ends the report which `claim` begins. It also checks the format, which GLSL cannot
// do as it compiles, as C++ does.
Position finish_of(const Module& module, const ShaderSite& site, Position claim, Position end) {
  int values = 0;
  auto next = consumer(claim, end);
  for (; next != end && module.name(next->operands[callee]) == "pf_put"; ++values) {
    next = consumer(next, end);
  }
  if (next == end || module.name(next->operands[callee]) != "pf_finish") refuse_changed_module();
  const int placeholders = detail::count_placeholders(site.format.c_str());
  if (placeholders == values) return next;
  std::string reason = "the format \"" + site.format + "\" ";
  if (placeholders < 0) {
    reason += "has a brace that is not part of {}, {{ or }}";
  } else {
    format_to(reason, "has {} {{}}, and the check has {} value{}",
              {placeholders, values, values == 1 ? "" : "s"});
  }
  refuse(site, reason);
}

ShaderSite read_site(const Module& module, Function& function, Position marker,
                     const Instruction* line) {
  const auto end = function.end();
  const auto placeholder = std::find_if(
      marker, end, [](const Instruction& next) { return next.op == spv::OpFunctionCall; });
  if (placeholder == end || module.name(placeholder->operands[callee]) != "pf_unknown_site") {
    refuse_changed_module();
  }
  // Each is edited in place, so no two sites may share a call.
  const auto is_a_marker = [&](const Instruction& next) { return is_marker(module, next); };
  if (std::any_of(marker + 1, placeholder, is_a_marker)) refuse_changed_module();
  const auto report = consumer(placeholder, end);
  const Instruction* format =
      module.find(spv::OpString, 0, marker->operands[first_extended_operand]);
  if (report == end || format == nullptr ||
      module.name(report->operands[callee]) == "pf_unknown_site") {
    refuse_changed_module();
  }

  const auto [file, number] = place(module, line);
  ShaderSite site{module.name(function.front().result),
                  file,
                  number,
                  format->text(1),
                  &*marker,
                  &*placeholder,
                  &*report};
  if (site.format.find(lost_byte) != std::string::npos) {
    refuse(site,
           "this glslang has damaged the format's letters that are not ASCII; keep to ASCII, or "
           "use a newer glslang");
  }
  if (module.name(report->operands[callee]) == "pf_claim") {
    site.report = &*finish_of(module, site, report, end);
  }
  return site;
}

}  // namespace

std::vector<ShaderSite> find_sites(Module& module) {
  std::vector<ShaderSite> sites;
  for (Function& function : module.functions) {
    const Instruction* line = nullptr;
    for (auto next = function.begin(); next != function.end(); ++next) {
      if (is_line(module, *next)) line = &*next;
      if (!is_marker(module, *next)) continue;
      if (sites.size() == max_sites) {
        throw std::runtime_error("it has more than the limit of 4,096 checks");
      }
      sites.push_back(read_site(module, function, next, line));
    }
  }
  return sites;
}

}  // namespace plainfault::spirv
