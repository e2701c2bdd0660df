// Loads, stores, atomics and asynchronous copies. Each takes effect at once.
#include <algorithm>
#include <atomic>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

using M = Modifier;

std::size_t element_bytes(const Thread& thread, const Instruction& instruction) {
  if (instruction.types[0].bytes() == 0) refuse(thread, "it has no type");
  return static_cast<std::size_t>(instruction.types[0].bytes());
}

void load(Thread& thread, const Instruction& instruction) {
  const Operand& to = instruction[0];
  const std::size_t size = element_bytes(thread, instruction);
  const Place place =
      locate(thread, instruction.space, instruction[1], size * to.size(), Access::read);
  for (std::size_t i = 0; i < to.size(); ++i) {
    const Value value = place.load(i * size, size);
    thread.set(to[i], extended(value.bits, instruction.types[0]), value.root);
  }
}

void store(Thread& thread, const Instruction& instruction) {
  const Operand& from = instruction[1];
  const std::size_t size = element_bytes(thread, instruction);
  const Place place =
      locate(thread, instruction.space, instruction[0], size * from.size(), Access::write);
  for (std::size_t i = 0; i < from.size(); ++i) place.store(i * size, size, thread.value(from[i]));
}

Bits updated_real(Bits old, Bits given, const Instruction& instruction) {
  const Type type = instruction.types[0];
  Bits result = 0;
  for (int shift = 0; shift < type.bits * type.lanes; shift += type.bits) {
    const double a = real_of(old >> shift, type), b = real_of(given >> shift, type);
    const double value = instruction.has(M::add)   ? a + b
                         : instruction.has(M::min) ? std::min(a, b)
                                                   : std::max(a, b);
    result |= bits_of(value, type, instruction) << shift;
  }
  return result;
}

// The host may be using the same word of mapped memory.
template <class Word, class Update>
Bits exchange(char* bytes, Update update) {
  auto* word = reinterpret_cast<Word*>(bytes);
  Word old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &old, static_cast<Word>(update(old)), true,
                                      __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
  }
  return old;
}

/// `first` is the number of the operand that is the address.
template <std::size_t first>
void atomic(Thread& thread, const Instruction& instruction) {
  const Operand& given = instruction[first + 1];
  const std::size_t size = element_bytes(thread, instruction);
  const Place place =
      locate(thread, instruction.space, instruction[first], size * given.size(), Access::atomic);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Bits operand = low_bits(thread.bits(given[i]), 8 * size);
    const auto update = [&](Bits old) {
      if (!instruction.has(M::cas)) return updated(old, operand, instruction);
      return old == operand ? thread.bits(instruction[first + 2]) : old;
    };
    const Bits old = place.bytes == nullptr ? 0
                     : size == 2 ? exchange<std::uint16_t>(place.bytes + i * size, update)
                     : size == 4 ? exchange<std::uint32_t>(place.bytes + i * size, update)
                                 : exchange<std::uint64_t>(place.bytes + i * size, update);
    if (first == 1) thread.set(instruction[0][i], old);
  }
}

// The fourth operand is a size, a predicate that says to read nothing, or a cache policy.
void copy_async(Thread& thread, const Instruction& instruction) {
  if (instruction.operands.size() < 3) return;
  const std::size_t size = thread.bits(instruction[2]);
  std::size_t read = size;
  const bool has_policy = instruction.name.find("cache_hint") != std::string::npos;
  if (instruction.operands.size() > (has_policy ? 4 : 3)) {
    const Operand& given = instruction[3];
    read = given.bits != 1 ? thread.bits(given) : thread.holds(given) ? 0 : size;
  }
  if (read > size) refuse(thread, "its source is larger than its destination");
  const Place from =
      read == 0 ? Place{} : locate(thread, Space::global, instruction[1], read, Access::read, size);
  const Place to = locate(thread, Space::shared, instruction[0], size, Access::write);
  for (std::size_t i = 0; i < size; ++i) to.store(i, 1, i < read ? from.load(i, 1) : Value{});
}

void convert_address(Thread& thread, const Instruction& instruction) {
  const Value from = thread.value(instruction[1]);
  const Bits window = window_of(instruction.space);
  thread.set(instruction[0], instruction.has(M::to) ? from.bits - window : from.bits + window,
             from.root);
}

void is_in_space(Thread& thread, const Instruction& instruction) {
  const auto is_in = [&](Space space) {
    return thread.bits(instruction[1]) - window_of(space) < window_bytes;
  };
  thread.set(instruction[0], instruction.space == Space::global
                                 ? !is_in(Space::shared) && !is_in(Space::local)
                                 : is_in(instruction.space));
}

void fence(Thread&, const Instruction&) { std::atomic_thread_fence(std::memory_order_seq_cst); }

}  // namespace

Bits updated(Bits old, Bits given, const Instruction& instruction) {
  const Type type = instruction.types[0];
  if (instruction.has(M::exch)) return given;
  if (type.kind == Type::real) return updated_real(old, given, instruction);
  const Wide a = integer_of(old, type), b = integer_of(given, type);
  return static_cast<Bits>(instruction.has(M::add)    ? a + b
                           : instruction.has(M::min)  ? std::min(a, b)
                           : instruction.has(M::max)  ? std::max(a, b)
                           : instruction.has(M::and_) ? a & b
                           : instruction.has(M::or_)  ? a | b
                           : instruction.has(M::xor_) ? a ^ b
                           : instruction.has(M::inc)  ? (a >= b ? 0 : a + 1)
                                                      : (a == 0 || a > b ? b : a - 1));
}

Actions memory_actions() {
  return {{"ld", load},
          {"ldu", load},
          {"st", store},
          {"atom", atomic<1>},
          {"red", atomic<0>},
          {"cp", copy_async},
          {"cvta", convert_address},
          {"isspacep", is_in_space},
          {"membar", fence},
          {"fence", fence},
          {"prefetch", [](Thread&, const Instruction&) {}},
          {"createpolicy",
           [](Thread& thread, const Instruction& instruction) { thread.set(instruction[0], 0); }}};
}

}  // namespace cuda_double::ptx
