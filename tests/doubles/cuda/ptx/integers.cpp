// Arithmetic and logic on integers, bits and predicates.
#include <algorithm>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

__extension__ using WideBits = unsigned __int128;

/// An instruction's sources, as its type.
struct Sources {
  Thread& thread;
  const Instruction& instruction;
  Type type = instruction.types[0];

  Wide operator[](std::size_t i) const { return integer_of(thread.bits(instruction[i]), type); }
  Bits raw(std::size_t i) const { return low_bits(thread.bits(instruction[i]), type.bits); }
  Bits word(std::size_t i) const { return low_bits(thread.bits(instruction[i]), 32); }
  Root root(std::size_t i) const { return type.bits == 64 ? thread.value(instruction[i]).root : 0; }
  bool has(Modifier modifier) const { return instruction.has(modifier); }
  Bits width() const { return static_cast<Bits>(type.bits); }
  void give(Wide result, Root of = 0) const {
    thread.set(instruction[0], static_cast<Bits>(result), of);
  }

  /// The root of the one source that is a pointer.
  Root either_root() const { return root(1) == 0 ? root(2) : root(2) == 0 ? root(1) : 0; }
};

Wide product(const Sources& s) {
  const WideBits whole = static_cast<WideBits>(s[1]) * static_cast<WideBits>(s[2]);
  return static_cast<Bits>(s.has(Modifier::hi) ? whole >> s.width() : whole);
}

/// Gives a sum of unsigned terms, and with .cc keeps what it carries or borrows.
void give_sum(const Sources& s, Wide sum, Root root) {
  if (s.has(Modifier::cc)) s.thread.carry = (sum >> s.width()) != 0;
  s.give(sum, root);
}

void add(const Sources& s, bool carry) {
  if (s.has(Modifier::sat)) return s.give(saturated(s[1] + s[2], s.type));
  give_sum(s, Wide{s.raw(1)} + s.raw(2) + carry, s.either_root());
}

void subtract(const Sources& s, bool borrow) {
  if (s.has(Modifier::sat)) return s.give(saturated(s[1] - s[2], s.type));
  give_sum(s, Wide{s.raw(1)} - s.raw(2) - borrow, s.root(2) == 0 ? s.root(1) : 0);
}

void multiply_add(const Sources& s, bool carry) {
  const Value addend = s.thread.value(s.instruction[3]);
  if (s.has(Modifier::wide)) return s.give(product(s) + addend.bits, addend.root);
  give_sum(s, Wide{low_bits(static_cast<Bits>(product(s)), s.width())} + s.raw(3) + carry,
           s.root(3));
}

void choose(const Sources& s, bool first) {
  const std::size_t chosen = first ? 1 : 2;
  s.give(s.has(Modifier::relu) ? std::max(s[chosen], Wide{0}) : s[chosen], s.root(chosen));
}

int significant_bits(Bits value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }

Wide find_bit(const Sources& s) {
  const int found = significant_bits(static_cast<Bits>(s[1] < 0 ? ~s[1] : s[1])) - 1;
  return found >= 0 && s.has(Modifier::shiftamt) ? s.type.bits - 1 - found : found;
}

Wide reversed(const Sources& s) {
  Bits result = 0;
  for (Bits bit = 0; bit < s.width(); ++bit) result = result << 1 | (s.raw(1) >> bit & 1);
  return result;
}

Wide extract_field(const Sources& s) {
  const Bits length = std::min(s.word(3) & 255, s.width());
  if (length == 0) return 0;
  const auto field = static_cast<Bits>(s[1] >> std::min(s.word(2) & 255, s.width()));
  return s.type.kind == Type::signed_integer ? sign_extended(field, length)
                                             : low_bits(field, length);
}

Wide insert_field(const Sources& s) {
  const Bits start = s.word(3) & 255;
  if (start >= s.width()) return s.raw(2);
  const Bits mask = low_bits(~Bits{0}, s.word(4) & 255) << start;
  return (s.raw(2) & ~mask) | (s.raw(1) << start & mask);
}

Wide funnel_shift(const Sources& s) {
  const Bits count = s.has(Modifier::clamp) ? std::min<Bits>(s.word(3), 32) : s.word(3) & 31;
  const Bits both = s.word(2) << 32 | s.word(1);
  return s.has(Modifier::l) ? both << count >> 32 : both >> count;
}

Wide permuted(const Sources& s) {
  const Bits both = s.word(2) << 32 | s.word(1);
  Bits result = 0;
  for (int i = 0; i < 4; ++i) {
    const Bits selector = s.word(3) >> 4 * i;
    const Bits byte = both >> 8 * (selector & 7) & 255;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 255 : byte) << 8 * i;
  }
  return result;
}

Wide from_truth_table(const Sources& s) {
  Bits result = 0;
  for (Bits row = 0; row < 8; ++row) {
    const auto term = [&](std::size_t i) {
      return (row >> (3 - i) & 1) != 0 ? s.word(i) : ~s.word(i);
    };
    if ((s.word(4) >> row & 1) != 0) result |= term(1) & term(2) & term(3);
  }
  return result;
}

}  // namespace

#define DOES(opcode, ...)                                        \
  {                                                              \
    opcode, [](Thread& thread, const Instruction& instruction) { \
      const Sources s = {thread, instruction};                   \
      __VA_ARGS__;                                               \
    }                                                            \
  }
#define GIVES(opcode, ...) DOES(opcode, s.give(__VA_ARGS__))

Actions integer_actions() {
  return {
      DOES("add", add(s, false)),
      DOES("addc", add(s, thread.carry)),
      DOES("sub", subtract(s, false)),
      DOES("subc", subtract(s, thread.carry)),
      DOES("mad", multiply_add(s, false)),
      DOES("madc", multiply_add(s, thread.carry)),
      DOES("min", choose(s, s[1] < s[2])),
      DOES("max", choose(s, s[1] > s[2])),
      GIVES("mul", product(s)),
      GIVES("div", s[2] == 0 ? -1 : s[1] / s[2]),
      GIVES("rem", s[2] == 0 ? -1 : s[1] % s[2]),
      GIVES("abs", s[1] < 0 ? -s[1] : s[1]),
      GIVES("neg", -s[1]),
      // A mask that keeps only low bits leaves no pointer.
      GIVES("and", s[1] & s[2], (s.raw(1) & s.raw(2)) >> 32 != 0 ? s.either_root() : 0),
      GIVES("or", s[1] | s[2], s.either_root()),
      GIVES("xor", s[1] ^ s[2]),
      GIVES("not", ~s[1]),
      GIVES("cnot", s[1] == 0),
      GIVES("shl", s.word(2) >= s.width() ? 0 : s.raw(1) << s.word(2)),
      GIVES("shr", s[1] >> std::min(s.word(2), s.width())),
      GIVES("shf", funnel_shift(s)),
      GIVES("popc", __builtin_popcountll(s.raw(1))),
      GIVES("clz", s.type.bits - significant_bits(s.raw(1))),
      GIVES("bfind", find_bit(s)),
      GIVES("brev", reversed(s)),
      GIVES("bfe", extract_field(s)),
      GIVES("bfi", insert_field(s)),
      GIVES("prmt", permuted(s)),
      GIVES("lop3", from_truth_table(s)),
  };
}

}  // namespace cuda_double::ptx
