// From an instruction's name to its action, types and modifiers.
#include <algorithm>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

#define PTX_NAME(name) #name,
constexpr std::string_view modifier_names[] = {PTX_MODIFIERS(PTX_NAME)};

// These change nothing where one thread runs at a time, or repeat what the operands say.
constexpr std::string_view ignored[] = {
    "acq_rel",      "acquire",    "aligned",    "approx",
    "async",        "ca",         "cg",         "cluster",
    "commit_group", "cs",         "cta",        "cv",
    "full",         "gl",         "gpu",        "launch_dependents",
    "lu",           "m8n8",       "mmio",       "nc",
    "noftz",        "relaxed",    "release",    "row",
    "col",          "sc",         "sync",       "sys",
    "v2",           "v4",         "v8",         "volatile",
    "wait",         "wait_all",   "wait_group", "wb",
    "weak",         "wt",         "x1",         "x2",
    "x4",           "fractional", "L1",         "L2"};

// Constant memory is global memory here.
constexpr std::pair<std::string_view, Space> spaces[] = {{"global", Space::global},
                                                         {"const", Space::global},
                                                         {"shared", Space::shared},
                                                         {"local", Space::local},
                                                         {"param", Space::param}};

Action action_of(std::string_view opcode, Type type) {
  static const Actions& for_reals = *new Actions(real_actions());
  static const Actions& others = *new Actions([] {
    Actions all;
    for (const auto family : {integer_actions, move_actions, memory_actions, control_actions,
                              warp_actions, matrix_actions}) {
      all.merge(family());
    }
    return all;
  }());
  const Actions& table =
      type.kind == Type::real && for_reals.count(opcode) != 0 ? for_reals : others;
  const auto found = table.find(opcode);
  return found != table.end() ? found->second : nullptr;
}

bool add_modifier(Instruction& instruction, std::string_view word) {
  for (const std::string_view& name : modifier_names) {
    if (name.substr(0, name.find('_')) != word) continue;
    instruction.modifiers.set(static_cast<std::size_t>(&name - modifier_names));
    return true;
  }
  word = word.substr(0, word.find("::"));
  for (const auto& [name, space] : spaces) {
    if (name != word) continue;
    instruction.space = space;
    return true;
  }
  return std::count(std::begin(ignored), std::end(ignored), word) != 0;
}

}  // namespace

Type type_named(std::string_view word) {
  static const auto& types = *new std::map<std::string_view, Type>{
      {"pred", {Type::untyped, 1}},          {"b8", {Type::untyped, 8}},
      {"b16", {Type::untyped, 16}},          {"b32", {Type::untyped, 32}},
      {"b64", {Type::untyped, 64}},          {"u8", {Type::unsigned_integer, 8}},
      {"u16", {Type::unsigned_integer, 16}}, {"u32", {Type::unsigned_integer, 32}},
      {"u64", {Type::unsigned_integer, 64}}, {"s8", {Type::signed_integer, 8}},
      {"s16", {Type::signed_integer, 16}},   {"s32", {Type::signed_integer, 32}},
      {"s64", {Type::signed_integer, 64}},   {"f16", {Type::real, 16, 5}},
      {"f16x2", {Type::real, 16, 5, 2}},     {"bf16", {Type::real, 16, 8}},
      {"bf16x2", {Type::real, 16, 8, 2}},    {"tf32", {Type::real, 32, 8}},
      {"f32", {Type::real, 32, 8}},          {"f64", {Type::real, 64, 11}}};
  const auto found = types.find(word);
  return found != types.end() ? found->second : Type{};
}

void convert_constant(Operand& operand, Type type) {
  for (Operand& item : operand.items) convert_constant(item, type);
  if (type.kind != Type::real ||
      (operand.kind != Operand::single && operand.kind != Operand::real)) {
    return;
  }
  const Type written = type_named(operand.kind == Operand::single ? "f32" : "f64");
  if (written.bits != type.bits) operand.value = bits_of(real_of(operand.value, written), type, {});
}

void decode(Instruction& instruction) {
  std::string_view rest = instruction.name;
  const auto next_word = [&] {
    const std::string_view word = rest.substr(0, rest.find('.', 1));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    return word;
  };
  const std::string_view opcode = next_word();
  bool known = true;
  std::size_t types = 0;
  while (!rest.empty()) {
    const std::string_view word = next_word();
    if (type_named(word).bits != 0 && types < std::size(instruction.types)) {
      instruction.types[types++] = type_named(word);
    } else {
      known &= add_modifier(instruction, word);
    }
  }
  for (Operand& operand : instruction.operands) {
    convert_constant(operand, instruction.types[types == 2 ? 1 : 0]);
  }
  instruction.action = action_of(opcode, instruction.types[0]);
  if (!known || instruction.action == nullptr) {
    instruction.action = [](Thread& thread, const Instruction&) {
      refuse(thread, "the interpreter does not have this instruction");
    };
  }
}

}  // namespace cuda_double::ptx
