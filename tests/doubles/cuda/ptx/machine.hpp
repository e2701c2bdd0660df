// The state of a running kernel, and what its instructions are made of.
#pragma once

#include <array>
#include <map>

#include "doubles/cuda/ptx/numbers.hpp"
#include "doubles/cuda/ptx/run.hpp"

namespace cuda_double::ptx {

/// Thrown to end the kernel. The numbers are the driver's.
enum class Error {
  illegal_address = 700,
  timeout = 702,
  assertion = 710,
  illegal_instruction = 715,
  misaligned = 716,
  trap = 719
};

/// Says on stderr why the interpreter cannot go on, and ends the kernel.
[[noreturn]] void refuse(const Thread& thread, const std::string& why,
                         Error error = Error::illegal_instruction);

/// One more than the number of the parameters' 64-bit word that a pointer came from, or 0.
using Root = std::uint16_t;

struct Value {
  Bits bits = 0;
  Root root = 0;
};

/// What nothing has written to yet holds this.
constexpr Bits garbage = 0xA5A5A5A5A5A5A5A5;
/// sm_90 keeps the first KiB of the shared window for the system.
constexpr Bits first_shared = 1024;
constexpr Bits window_bytes = 16 << 20;
constexpr Bits first_function = Bits{0xF} << 48;

/// Where a state space is among generic addresses. No memory of the host is there.
constexpr Bits window_of(Space space) {
  if (space == Space::generic || space == Space::global) return 0;
  return (Bits{0x9000} << 32) + 2 * window_bytes * static_cast<Bits>(space);
}

/// Memory that remembers the roots of the pointers in it.
struct Tracked {
  std::vector<char> bytes;
  std::vector<Root> roots;

  void resize(std::size_t size) {
    bytes.resize(size, static_cast<char>(garbage));
    roots.resize(size);
  }
};

struct Grid {
  const Module& module;
  const Function& kernel;
  const Shape& shape;
  const Surroundings& surroundings;
  Tracked parameters = {};
  /// By root.
  std::vector<Allocation> allocations = {};
  /// By variable.
  std::vector<Bits> addresses = {};
  /// Static and dynamic.
  Bits shared_bytes = 0;
  /// The branches that were taken backwards, which is the only clock.
  Bits loops = 0;
};

struct Frame {
  const Function* function;
  const Instruction* call;
  std::size_t first_register, first_byte;
};

/// The threads that meet at an instruction, by lane. The others are null.
using Lanes = std::array<Thread*, 32>;
using Meeting = void (*)(const Lanes&);

struct Block;

struct Thread {
  enum State { running, paused, at_meeting, at_barrier, exited } state = running;
  Grid* grid = nullptr;
  Block* block = nullptr;
  unsigned number = 0;
  const Instruction *present = nullptr, *next = nullptr;
  std::vector<Frame> frames;
  std::vector<Value> stack;
  /// The innermost frame's part of `stack`.
  Value* registers = nullptr;
  Tracked local;
  bool carry = false;
  unsigned loops = 0;
  Meeting meeting = nullptr;
  std::uint32_t members = 0;

  unsigned lane() const { return number % 32; }
  unsigned index(int axis) const;

  Value value(const Operand& operand) const {
    if (operand.kind != Operand::reg) return other_value(operand);
    const Value held = registers[operand.index];
    return {low_bits((held.bits ^ Bits{operand.negated}) + operand.value, operand.bits), held.root};
  }

  Bits bits(const Operand& operand) const { return value(operand).bits; }
  bool holds(const Operand& predicate) const { return bits(predicate) != 0; }

  void set(const Operand& operand, Bits result, Root root = 0) {
    if (operand.kind == Operand::reg) {
      registers[operand.index] = {low_bits(result, operand.bits), root};
    } else if (operand.kind != Operand::sink) {
      refuse(*this, "its result is not a register");
    }
  }

  Value other_value(const Operand& operand) const;
  void enter(const Function& function, const Instruction* call);
  /// Waits for each lane in `mask` that has not exited. One call of `what` then serves them all.
  void meet(Meeting what, Bits mask);
};

struct Barrier {
  /// In threads, with 32 for each warp. No count is expected of a barrier for the whole block.
  Bits arrived = 0, expected = 0;
  std::vector<Thread*> waiting;
};

struct Block {
  unsigned index[3];
  std::vector<Thread> threads;
  std::vector<char> shared;
  std::array<Barrier, 16> barriers;
};

/// The instructions of one family, by opcode.
using Actions = std::map<std::string_view, Action>;
Actions integer_actions();
Actions real_actions();
Actions move_actions();
Actions memory_actions();
Actions control_actions();
Actions warp_actions();
Actions matrix_actions();

// specials.cpp
Bits special_value(const Thread& thread, std::size_t index);

// addresses.cpp
enum class Access { read, write, atomic };

/// Where an access lands. One that is dropped has no bytes.
struct Place {
  char* bytes = nullptr;
  Root* roots = nullptr;

  Value load(std::size_t offset, std::size_t size) const;
  void store(std::size_t offset, std::size_t size, Value value) const;
};

/// Logs an access that strays, and ends the kernel at one that is misaligned or not mapped.
Place locate(Thread& thread, Space space, const Operand& address, std::size_t bytes, Access access,
             std::size_t alignment = 0);
/// Logs `fields` of a JSON object, with the kernel and the thread.
void log(const Thread& thread, const std::string& fields);

// memory.cpp
/// Applies the operation of an atomic or a reduction, such as .add.
Bits updated(Bits old, Bits given, const Instruction& instruction);

// warps.cpp
/// Lets the threads go on from each barrier that is complete.
void open_barriers(Block& block);

}  // namespace cuda_double::ptx
