// Branches, calls, and the ways in which a thread ends.
#include <cstdio>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

// Turns are counted in loops and not in instructions, so that checks which pass change no order.
constexpr unsigned loops_in_a_turn = 1024;

void jump(Thread& thread, const Operand& label) {
  thread.next = &thread.frames.back().function->code[label.index];
  if (thread.next > thread.present) return;
  ++thread.grid->loops;
  if (++thread.loops % loops_in_a_turn == 0) thread.state = Thread::paused;
}

void jump_by_index(Thread& thread, const Instruction& instruction) {
  const Instruction& targets = thread.frames.back().function->code[instruction[1].index];
  jump(thread, targets[thread.bits(instruction[0])]);
}

/// The bytes of an argument or a result.
using Passed = std::vector<Value>;

std::vector<Passed> gather(Thread& thread, const std::vector<Operand>& operands) {
  std::vector<Passed> all;
  for (const Operand& operand : operands) {
    const bool in_frame = operand.kind == Operand::in_frame;
    const Value value = thread.value(operand);
    Passed& bytes = all.emplace_back();
    for (Bits i = 0; i < aligned(operand.bits, 8) / 8; ++i) {
      bytes.push_back(in_frame
                          ? Value{static_cast<unsigned char>(thread.local.bytes[value.bits + i]),
                                  thread.local.roots[value.bits + i]}
                          : Value{value.bits >> 8 * i & 255, value.root});
    }
  }
  return all;
}

Value joined(const Passed& bytes) {
  Value whole = {0, bytes.at(0).root};
  for (std::size_t i = 0; i < bytes.size() && i < 8; ++i) whole.bits |= bytes[i].bits << 8 * i;
  return whole;
}

void scatter(Thread& thread, const std::vector<Operand>& operands, const std::vector<Passed>& all) {
  if (operands.size() != all.size()) refuse(thread, "the call does not match the function");
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (operands[i].kind != Operand::in_frame) {
      thread.set(operands[i], joined(all[i]).bits, joined(all[i]).root);
      continue;
    }
    const Bits start = thread.bits(operands[i]);
    const Place place = {&thread.local.bytes[start], &thread.local.roots[start]};
    for (int byte = 0; byte < operands[i].bits / 8; ++byte) place.store(byte, 1, all[i].at(byte));
  }
}

std::string text_at(const Thread& thread, const Passed& pointer) {
  std::string text;
  for (Bits address = joined(pointer).bits;; ++address) {
    if (!thread.grid->surroundings.is_mapped(address, 1)) throw Error::illegal_address;
    const char next = *reinterpret_cast<const char*>(address);
    if (next == '\0') return text;
    text += next;
  }
}

void fail_assertion(Thread& thread, const std::vector<Passed>& arguments) {
  const auto line = static_cast<unsigned>(joined(arguments.at(2)).bits);
  log(thread, "\"assert\": " + std::to_string(line));
  thread.state = Thread::exited;
  if (thread.grid->surroundings.lenient) return;
  const unsigned* block = thread.block->index;
  std::fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
               text_at(thread, arguments[1]).c_str(), line,
               text_at(thread, arguments.at(3)).c_str(), block[0], block[1], block[2],
               thread.index(0), thread.index(1), thread.index(2),
               text_at(thread, arguments[0]).c_str());
  throw Error::assertion;
}

// call (results), function, (arguments), prototype: all but the function may be left out.
void call(Thread& thread, const Instruction& instruction) {
  const std::size_t target = instruction[0].kind == Operand::list ? 1 : 0;
  const Bits index = thread.bits(instruction[target]) - first_function;
  if (index >= thread.grid->module.functions.size()) refuse(thread, "it calls no function");
  const Function& function = thread.grid->module.functions[index];
  std::vector<Passed> arguments;
  if (instruction.operands.size() > target + 1)
    arguments = gather(thread, instruction[target + 1].items);
  if (function.name == "__assertfail") return fail_assertion(thread, arguments);
  if (!function.is_defined) refuse(thread, "the interpreter does not have " + function.name);
  thread.enter(function, &instruction);
  scatter(thread, function.parameters, arguments);
}

void leave(Thread& thread, const Instruction&) {
  const Frame frame = thread.frames.back();
  if (frame.call == nullptr) {
    thread.state = Thread::exited;
    return;
  }
  const std::vector<Passed> results = gather(thread, frame.function->results);
  thread.frames.pop_back();
  thread.stack.resize(frame.first_register);
  thread.local.resize(frame.first_byte);
  thread.registers = thread.stack.data() + thread.frames.back().first_register;
  thread.next = frame.call + 1;
  scatter(thread, (*frame.call)[0].items, results);
}

void nothing(Thread&, const Instruction&) {}

}  // namespace

Actions control_actions() {
  return {
      {"bra", [](Thread& thread, const Instruction& instruction) { jump(thread, instruction[0]); }},
      {"brx", jump_by_index},
      {".branchtargets", nothing},
      {"call", call},
      {"ret", leave},
      {"exit", [](Thread& thread, const Instruction&) { thread.state = Thread::exited; }},
      {"trap", [](Thread&, const Instruction&) { throw Error::trap; }},
      {"nanosleep", nothing},
      {"griddepcontrol", nothing}};
}

}  // namespace cuda_double::ptx
