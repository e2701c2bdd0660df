// Moves, conversions, comparisons and selections.
#include <algorithm>
#include <cmath>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

using M = Modifier;

// Either side may be a list of equal parts, with the lowest first.
void move(Thread& thread, const Instruction& instruction) {
  const Operand &to = instruction[0], &from = instruction[1];
  const Bits width = static_cast<Bits>(instruction.types[0].bits) * instruction.types[0].lanes;
  Value whole;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const Value part = thread.value(from[i]);
    whole.bits |= low_bits(part.bits, width / from.size()) << (i * width / from.size());
    whole.root = part.root;
  }
  for (std::size_t i = 0; i < to.size(); ++i) {
    thread.set(to[i], whole.bits >> (i * width / to.size()), whole.root);
  }
}

Bits real_from_integer(Wide value, Type to, const Instruction& instruction) {
  return bits_of(to.bits == 32 ? static_cast<float>(static_cast<long double>(value))
                               : static_cast<double>(static_cast<long double>(value)),
                 to, instruction);
}

Bits converted(Bits source, const Instruction& instruction) {
  const Type to = instruction.types[0], from = instruction.types[1];
  if (to.kind != Type::real && from.kind != Type::real) {
    const Wide value = integer_of(source, from);
    return extended(instruction.has(M::sat) ? saturated(value, to) : static_cast<Bits>(value), to);
  }
  // To tf32, with ties away from zero.
  if (instruction.has(M::rna)) return (source + 0x1000) & ~Bits{0x1FFF};
  const Rounding rounding(instruction);
  if (from.kind != Type::real) return real_from_integer(integer_of(source, from), to, instruction);
  double value = real_of(source, from, instruction.has(M::ftz) && from.bits == 32);
  for (const M whole : {M::rni, M::rzi, M::rmi, M::rpi}) {
    if (instruction.has(whole)) value = std::nearbyint(value);
  }
  if (to.kind == Type::real) return bits_of(value, to, instruction);
  if (std::isnan(value)) return from.bits == 64 || to.bits == 64 ? Bits{1} << (to.bits - 1) : 0;
  return saturated(static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65)), to);
}

void convert(Thread& thread, const Instruction& instruction) {
  const Value source = thread.value(instruction[1]);
  Bits result = converted(source.bits, instruction);
  if (instruction.types[0].lanes == 2) {
    result = result << 16 | converted(thread.bits(instruction[2]), instruction);
  }
  thread.set(instruction[0], result, instruction.types[0].bits == 64 ? source.root : 0);
}

template <class Number>
bool in_order(Number a, Number b, const Instruction& instruction) {
  const auto any = [&](auto... modifiers) { return (instruction.has(modifiers) || ...); };
  if (a < b) return any(M::lt, M::le, M::ne, M::lo, M::ls, M::ltu, M::leu, M::neu, M::num);
  if (a > b) return any(M::gt, M::ge, M::ne, M::hi, M::hs, M::gtu, M::geu, M::neu, M::num);
  if (a == b) return any(M::eq, M::le, M::ge, M::ls, M::hs, M::equ, M::leu, M::geu, M::num);
  return any(M::equ, M::neu, M::ltu, M::leu, M::gtu, M::geu, M::nan);
}

bool compare(const Thread& thread, const Instruction& instruction, Type type, int lane = 0) {
  const Bits a = thread.bits(instruction[1]) >> 16 * lane,
             b = thread.bits(instruction[2]) >> 16 * lane;
  if (type.kind != Type::real)
    return in_order(integer_of(a, type), integer_of(b, type), instruction);
  const bool flush = instruction.has(M::ftz);
  return in_order(real_of(a, type, flush), real_of(b, type, flush), instruction);
}

bool combined(const Thread& thread, const Instruction& instruction, bool result) {
  if (instruction.operands.size() == 3) return result;
  const bool other = thread.holds(instruction[3]);
  return instruction.has(M::and_)  ? result && other
         : instruction.has(M::or_) ? result || other
                                   : result != other;
}

void set_predicate(Thread& thread, const Instruction& instruction) {
  const Type type = instruction.types[0];
  const bool first = compare(thread, instruction, type);
  const bool second = type.lanes == 2 ? compare(thread, instruction, type, 1) : !first;
  const bool results[] = {combined(thread, instruction, first),
                          combined(thread, instruction, second)};
  for (std::size_t i = 0; i < instruction[0].size(); ++i) thread.set(instruction[0][i], results[i]);
}

void set_number(Thread& thread, const Instruction& instruction) {
  const Type to = instruction.types[0], from = instruction.types[1];
  const Bits truth = to.kind == Type::real ? bits_of(1, to, instruction)
                                           : low_bits(~Bits{0}, to.bits / from.lanes);
  Bits result = 0;
  for (int lane = 0; lane < from.lanes; ++lane) {
    if (combined(thread, instruction, compare(thread, instruction, from, lane)))
      result |= truth << 16 * lane;
  }
  thread.set(instruction[0], result);
}

void select(Thread& thread, const Instruction& instruction) {
  const Value chosen = thread.value(instruction[thread.holds(instruction[3]) ? 1 : 2]);
  thread.set(instruction[0], chosen.bits, chosen.root);
}

}  // namespace

Actions move_actions() {
  return {{"mov", move},
          {"cvt", convert},
          {"setp", set_predicate},
          {"set", set_number},
          {"selp", select}};
}

}  // namespace cuda_double::ptx
