// A site's text becomes code, and not a table: a driver may fill a constant array in every thread,
// whether or not a check fails. Each site gets a copy of the functions that lead to its text. That
// costs the driver nothing, since it inlines them all.
#include "instrument/spirv/pass.hpp"

#include <plainfault/kernel/layout.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "instrument/spirv/lost_bytes.hpp"
#include "instrument/spirv/sites.hpp"
#include "instrument/spirv/tidy.hpp"

namespace plainfault::spirv {
namespace {

// kernel.h's own functions call each other about five deep.
constexpr int max_call_depth = 64;

[[noreturn]] void refuse_own_function() {
  throw std::runtime_error("it has its own function with a pf_ name");
}

// Keeps a function's signature, and opens a new body.
void clear_body(Module& module, Function& function) {
  const auto is_body = [](const Instruction& instruction) {
    return instruction.op != spv::OpFunction && instruction.op != spv::OpFunctionParameter;
  };
  function.erase(std::remove_if(function.begin(), function.end(), is_body), function.end());
  const Id label = module.new_id();
  function.push_back({spv::OpLabel, {label}, label});
}

Id append(Module& module, Function& function, spv::Op op, Id type, Words operands) {
  const Id result = module.new_id();
  operands.insert(operands.begin(), {type, result});
  function.push_back({op, std::move(operands), result});
  return result;
}

Id return_type(const Function& function) { return function.front().operands[0]; }

Id scalar_type(const Module& module, Id vector_type) {
  const Instruction* vector = module.find(spv::OpTypeVector, 0, vector_type);
  if (vector == nullptr) refuse_own_function();
  return vector->operands[1];
}

void write_text_word(Module& module, Function& function, const std::string& text) {
  clear_body(module, function);
  const Id uint_type = return_type(function);
  const auto bool_type =
      std::find_if(module.globals.begin(), module.globals.end(),
                   [](const Instruction& global) { return global.op == spv::OpTypeBool; });
  if (bool_type == module.globals.end()) refuse_own_function();
  const Id index = append(module, function, spv::OpLoad, uint_type, {function[1].result});
  Id chosen = module.constant(uint_type, 0);
  for (std::uint32_t i = 0; i < text.size() / 4; ++i) {
    std::uint32_t word = 0;
    for (std::uint32_t byte = 0; byte < 4; ++byte) {
      word |= std::uint32_t{static_cast<unsigned char>(text[4 * i + byte])} << (8 * byte);
    }
    if (word == 0) continue;
    const Id here = append(module, function, spv::OpIEqual, bool_type->result,
                           {index, module.constant(uint_type, i)});
    chosen = append(module, function, spv::OpSelect, uint_type,
                    {here, module.constant(uint_type, word), chosen});
  }
  function.insert(function.end(), {{spv::OpReturnValue, {chosen}}, {spv::OpFunctionEnd}});
}

// A constant that is decorated WorkgroupSize overrides the execution mode.
Id group_size(Module& module, Function& function) {
  const Id type = return_type(function);
  Words sizes;
  for (const Instruction& global : module.globals) {
    const Words& operands = global.operands;
    if (global.op == spv::OpDecorate && operands[1] == spv::DecorationBuiltIn &&
        operands[2] == spv::BuiltInWorkgroupSize) {
      return operands[0];
    }
    if (global.op == spv::OpExecutionModeId && operands[1] == spv::ExecutionModeLocalSizeId) {
      sizes.assign(operands.begin() + 2, operands.end());
    }
    if (global.op == spv::OpExecutionMode && operands[1] == spv::ExecutionModeLocalSize) {
      sizes.assign(operands.begin() + 2, operands.end());
      for (std::uint32_t& size : sizes) size = module.constant(scalar_type(module, type), size);
    }
  }
  return append(module, function, spv::OpCompositeConstruct, type, sizes);
}

void fill_in_functions(Module& module) {
  for (Function& function : module.functions) {
    const std::string name = module.name(function.front().result);
    if (name == "pf_require_pass") {
      clear_body(module, function);
      function.insert(function.end(), {{spv::OpReturn}, {spv::OpFunctionEnd}});
    } else if (name == "pf_group_size") {
      clear_body(module, function);
      const Id size = group_size(module, function);
      function.insert(function.end(), {{spv::OpReturnValue, {size}}, {spv::OpFunctionEnd}});
    }
  }
}

// Makes the versions of functions that use one site's text.
class Specializer {
 public:
  Specializer(Module& module, std::string text) : module_(module), text_(std::move(text)) {}

  /// Gives `id` itself if the function never reads a text.
  Id specialize(Id id, int depth = 0) {
    const auto [entry, is_new] = versions_.try_emplace(id, id);
    if (!is_new) return entry->second;
    if (depth == max_call_depth) {
      throw std::runtime_error("a check's calls nest deeper than the limit of 64 levels");
    }
    Function function = module_.function(id);
    const bool is_text_word = module_.name(id) == "pf_text_word";
    bool differs = is_text_word;
    for (Instruction& call : function) {
      if (call.op != spv::OpFunctionCall) continue;
      const Id version = specialize(call.operands[callee], depth + 1);
      differs |= version != call.operands[callee];
      call.operands[callee] = version;
    }
    if (!differs) return id;
    remove_non_semantic(module_, function);
    renumber(function);
    if (is_text_word) write_text_word(module_, function, text_);
    entry->second = function.front().result;
    module_.add(std::move(function));
    return entry->second;
  }

 private:
  void renumber(Function& function) {
    std::map<Id, Id> new_ids;
    for (Instruction& instruction : function) {
      if (instruction.result == 0) continue;
      const Id id = module_.new_id();
      new_ids[std::exchange(instruction.result, id)] = id;
    }
    for (Instruction& instruction : function) {
      for (const std::size_t operand : instruction.id_operands) {
        const auto found = new_ids.find(instruction.operands[operand]);
        if (found != new_ids.end()) instruction.operands[operand] = found->second;
      }
    }
  }

  Module& module_;
  std::string text_;
  std::map<Id, Id> versions_;
};

// The text as the channel stores it. `number` keeps two checks on one line apart.
std::string site_text(const ShaderSite& site, std::size_t number, const std::string& prefix) {
  const std::size_t start = starts_with(site.file, prefix) ? prefix.size() : 0;
  std::string text = site.function;
  text.resize(std::size_t{4} * PF_TEXT_SITE);
  text += std::to_string(site.line) + "." + std::to_string(number) + "\037" +
          site.file.substr(start) + "\037" + site.format;
  text.resize(std::size_t{4} * PF_TEXT_END);
  return text;
}

// FNV-1a. Unlike a number, a hash also tells apart the sites of two shaders that share a tag.
std::uint64_t hash(const std::string& text) {
  std::uint64_t sum = 0xCBF29CE484222325U;
  for (const unsigned char byte : text) sum = (sum ^ byte) * 0x100000001B3U;
  return sum;
}

void embed(Module& module, const ShaderSite& site, const std::string& text) {
  const Id type = site.placeholder->operands[0];
  const Id result = site.placeholder->result;
  const auto half = [&, identity = hash(text)](unsigned shift) {
    return module.constant(scalar_type(module, type),
                           static_cast<std::uint32_t>(identity >> shift));
  };
  *site.marker = {};
  *site.placeholder = {spv::OpCompositeConstruct, {type, result, half(0), half(32)}, result};
  site.report->operands[callee] =
      Specializer(module, text).specialize(site.report->operands[callee]);
}

}  // namespace

Words embed_sites(Words words, const PassOptions& options) {
  restore_string_ends(words);
  Module module(words);
  const std::vector<ShaderSite> sites = find_sites(module);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    embed(module, sites[i], site_text(sites[i], i, options.strip_prefix));
  }
  if (!sites.empty()) fill_in_functions(module);
  if (!options.keep_source) remove_source(module);
  remove_unused(module);
  return module.write();
}

}  // namespace plainfault::spirv
