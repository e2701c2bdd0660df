// PTX as the interpreter runs it, with every name resolved.
#pragma once

#include <bitset>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cuda_double::ptx {

using Bits = std::uint64_t;

struct Type {
  enum Kind : char { untyped, unsigned_integer, signed_integer, real } kind = untyped;
  /// Of one lane.
  int bits = 0;
  int exponent_bits = 0;
  /// 2 for a packed type, such as f16x2.
  int lanes = 1;

  int bytes() const { return bits * lanes / 8; }
};

enum class Space { generic, global, shared, local, param };

/// The modifiers that change what an instruction does. `and_` stands for `.and`.
// clang-format off
#define PTX_MODIFIERS(X) \
  X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(lo) X(ls) X(hi) X(hs) X(equ) X(neu) X(ltu) X(leu) X(gtu) \
  X(geu) X(num) X(nan) X(and_) X(or_) X(xor_) X(add) X(inc) X(dec) X(min) X(max) X(cas) X(exch) \
  X(popc) X(rn) X(rna) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(ftz) X(sat) X(relu) X(NaN) \
  X(wide) X(cc) X(to) X(l) X(r) X(wrap) X(clamp) X(shiftamt) X(up) X(down) X(bfly) X(idx) X(all) \
  X(any) X(uni) X(ballot) X(arrive) X(red) X(warp) X(trans) X(m16n8k8) X(m16n8k16) X(finite) \
  X(infinite) X(number) X(notanumber) X(normal) X(subnormal)
// clang-format on

enum class Modifier {
#define PTX_ENUMERATOR(name) name,
  PTX_MODIFIERS(PTX_ENUMERATOR) count
};

struct Operand {
  enum Kind {
    sink,
    reg,
    integer,
    single,
    real,
    special,
    variable,
    in_frame,
    label,
    function,
    list
  };
  Kind kind = sink;
  /// Which register, special register, variable, instruction or function.
  std::size_t index = 0;
  /// A constant's bits, an offset in the frame, or what is added to the rest.
  Bits value = 0;
  /// The size of a register, or of a variable in the frame.
  int bits = 64;
  bool negated = false;
  /// A variable's state space.
  Space space = Space::generic;
  std::vector<Operand> items = {};

  /// An operand that is no list counts as a list of itself.
  std::size_t size() const { return kind == list ? items.size() : 1; }
  const Operand& operator[](std::size_t i) const { return kind == list ? items.at(i) : *this; }
};

struct Thread;
struct Instruction;
using Action = void (*)(Thread&, const Instruction&);

struct Instruction {
  /// As written, such as "ld.global.v4.f32".
  std::string name;
  int line = 0;
  Action action = nullptr;
  Operand guard;
  std::vector<Operand> operands;
  std::bitset<static_cast<std::size_t>(Modifier::count)> modifiers;
  /// In the order written.
  Type types[4];
  Space space = Space::generic;

  bool has(Modifier modifier) const { return modifiers[static_cast<std::size_t>(modifier)]; }
  const Operand& operator[](std::size_t i) const { return operands.at(i); }
};

struct Function {
  std::string name;
  bool is_kernel = false, is_defined = false;
  /// A kernel's parameters are constants, which give their addresses in the parameter space.
  std::vector<Operand> results, parameters;
  std::vector<Instruction> code;
  std::size_t registers = 0, frame_bytes = 0, parameter_bytes = 0;
  Bits most_threads = 1024;
};

struct Variable {
  std::string name;
  Space space = Space::global;
  Type type;
  /// 0 for the array that names dynamic shared memory.
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  std::vector<Operand> initial;
  /// Of a global or constant variable, once it is placed.
  Bits address = 0;
};

struct Module {
  std::vector<Function> functions;
  std::vector<Variable> variables;
};

/// Addresses in the parameter space from here up are the kernel's. Lower ones are in a frame.
constexpr Bits kernel_parameters = 8 << 20;

/// Throws std::runtime_error, with the line. An instruction that the interpreter lacks is no error
/// until it runs.
Module parse(std::string_view text);

// decode.cpp
/// Has 0 bits if `word`, such as "f32", names no type.
Type type_named(std::string_view word);
/// Fills in an instruction from its name.
void decode(Instruction& instruction);
/// Gives a constant the bits that it has as a `type`.
void convert_constant(Operand& operand, Type type);

// specials.cpp
/// The index of a special register, such as "%tid.x", or -1.
int special_named(std::string_view name);

constexpr Bits aligned(Bits offset, Bits unit) { return (offset + unit - 1) / unit * unit; }

}  // namespace cuda_double::ptx
