// A thread runs until it waits for others, or has looped for a while. Blocks run one after another,
// unless one seems to spin, when the next joins it.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <list>
#include <set>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

constexpr std::size_t most_resident_blocks = 132;
constexpr std::size_t deepest_call = 1024;
constexpr Bits most_loops = Bits{1} << 26;

struct Uses {
  std::set<std::size_t> functions, variables;

  void add(const Module& module, const Function& function) {
    for (const Instruction& instruction : function.code) {
      for (const Operand& operand : instruction.operands) {
        if (operand.kind == Operand::variable) variables.insert(operand.index);
        if (operand.kind == Operand::function && functions.insert(operand.index).second) {
          add(module, module.functions[operand.index]);
        }
      }
    }
  }
};

/// Gives each variable its address, and returns the size of the kernel's static shared memory.
Bits lay_out(const Module& module, const Function& kernel, std::vector<Bits>& addresses) {
  Uses uses;
  uses.add(module, kernel);
  for (const Variable& variable : module.variables) addresses.push_back(variable.address);
  Bits end = first_shared;
  for (const bool dynamic : {false, true}) {
    for (const std::size_t index : uses.variables) {
      const Variable& variable = module.variables[index];
      if (variable.space != Space::shared || (variable.bytes == 0) != dynamic) continue;
      addresses[index] = aligned(end, variable.alignment);
      end = addresses[index] + variable.bytes;
    }
  }
  return end - first_shared;
}

void take_parameters(Grid& grid, const char* parameters) {
  const std::size_t size = grid.kernel.parameter_bytes;
  grid.parameters.resize(size);
  std::copy_n(parameters, size, grid.parameters.bytes.begin());
  grid.allocations.resize(size / 8 + 1);
  for (std::size_t word = 0; word < size / 8; ++word) {
    Bits address = 0;
    std::memcpy(&address, parameters + 8 * word, 8);
    grid.allocations[word + 1] = grid.surroundings.allocation_at(address);
    if (grid.allocations[word + 1].bytes == 0) continue;
    std::fill_n(&grid.parameters.roots[8 * word], 8, static_cast<Root>(word + 1));
  }
}

void start(Block& block, Grid& grid, Bits number) {
  const Shape& shape = grid.shape;
  for (int axis = 0; axis < 3; number /= shape.grid[axis++]) {
    block.index[axis] = static_cast<unsigned>(number % shape.grid[axis]);
  }
  block.shared.resize(aligned(grid.shared_bytes, 128), static_cast<char>(garbage));
  block.threads.resize(std::size_t{shape.block[0]} * shape.block[1] * shape.block[2]);
  for (Thread& thread : block.threads) {
    thread.grid = &grid;
    thread.block = &block;
    thread.number = static_cast<unsigned>(&thread - block.threads.data());
    thread.enter(grid.kernel, nullptr);
  }
}

void run_thread(Thread& thread) try {
  while (thread.state == Thread::running) {
    const Instruction& instruction = *(thread.present = thread.next++);
    if (instruction.guard.kind == Operand::sink || thread.holds(instruction.guard)) {
      instruction.action(thread, instruction);
    }
  }
} catch (const std::out_of_range&) {
  refuse(thread, "it lacks an operand");
}

void try_meeting(Block& block, const Thread& first) {
  Lanes lanes = {};
  for (unsigned lane = 0; lane < 32; ++lane) {
    const std::size_t number = first.number - first.lane() + lane;
    if ((first.members >> lane & 1) == 0 || number >= block.threads.size()) continue;
    Thread& other = block.threads[number];
    if (other.state == Thread::exited) continue;
    if (other.state != Thread::at_meeting || other.meeting != first.meeting ||
        other.members != first.members) {
      return;
    }
    lanes[lane] = &other;
  }
  for (Thread* thread : lanes) {
    if (thread != nullptr) thread->state = Thread::running;
  }
  first.meeting(lanes);
}

/// Runs until each thread has exited, or is paused, or waits for one that is. Says if any is left.
bool take_turn(Block& block) {
  const auto first_in = [&](Thread::State state) {
    const auto found = std::find_if(block.threads.begin(), block.threads.end(),
                                    [&](const Thread& thread) { return thread.state == state; });
    return found != block.threads.end() ? &*found : nullptr;
  };
  for (Thread& thread : block.threads) {
    if (thread.state == Thread::paused) thread.state = Thread::running;
  }
  while (first_in(Thread::running) != nullptr) {
    for (Thread& thread : block.threads) run_thread(thread);
    for (const Thread& thread : block.threads) {
      if (thread.state == Thread::at_meeting) try_meeting(block, thread);
    }
    open_barriers(block);
  }
  if (const Thread* paused = first_in(Thread::paused)) {
    if (paused->grid->loops > most_loops) refuse(*paused, "it loops for ever", Error::timeout);
    return true;
  }
  for (const Thread& thread : block.threads) {
    if (thread.state != Thread::exited) refuse(thread, "it waits for ever", Error::timeout);
  }
  return false;
}

}  // namespace

void refuse(const Thread& thread, const std::string& why, Error error) {
  std::fprintf(stderr, "CUDA double: %s stops at %s, in line %d of its PTX: %s\n",
               thread.grid->kernel.name.c_str(), thread.present->name.c_str(), thread.present->line,
               why.c_str());
  throw error;
}

unsigned Thread::index(int axis) const {
  const unsigned* sizes = grid->shape.block;
  return number / (axis > 0 ? sizes[0] : 1) / (axis > 1 ? sizes[1] : 1) % sizes[axis];
}

Value Thread::other_value(const Operand& operand) const {
  switch (operand.kind) {
    case Operand::integer:
    case Operand::single:
    case Operand::real:
      return {operand.value};
    case Operand::special:
      return {special_value(*this, operand.index)};
    case Operand::variable:
      return {grid->addresses[operand.index] + operand.value};
    case Operand::in_frame:
      return {frames.back().first_byte + operand.value};
    case Operand::function:
      return {first_function + operand.index};
    default:
      if (operand.items.size() != 1) refuse(*this, "an operand has no single value");
      return value(operand.items[0]);
  }
}

void Thread::enter(const Function& function, const Instruction* call) {
  if (frames.size() == deepest_call) throw Error::illegal_address;
  const Frame frame = {&function, call, stack.size(), aligned(local.bytes.size(), 32)};
  frames.push_back(frame);
  stack.resize(frame.first_register + function.registers, {garbage});
  local.resize(frame.first_byte + function.frame_bytes);
  registers = stack.data() + frame.first_register;
  next = function.code.data();
}

void Thread::meet(Meeting what, Bits mask) {
  if ((mask >> lane() & 1) == 0) refuse(*this, "the thread is not in its own mask");
  state = at_meeting;
  meeting = what;
  members = static_cast<std::uint32_t>(mask);
}

void initialize_variables(const Module& module) {
  for (const Variable& variable : module.variables) {
    char* next = reinterpret_cast<char*>(variable.address);
    for (const Operand& item : variable.initial) {
      Bits value = item.value;
      if (item.kind == Operand::variable) value += module.variables[item.index].address;
      if (item.kind == Operand::function) value += first_function + item.index;
      std::memcpy(next, &value, variable.type.bytes());
      next += variable.type.bytes();
    }
  }
}

std::size_t static_shared_bytes(const Module& module, const Function& kernel) {
  std::vector<Bits> addresses;
  return lay_out(module, kernel, addresses);
}

int run(const Module& module, const Function& kernel, const Shape& shape, const char* parameters,
        const Surroundings& surroundings) try {
  Grid grid = {module, kernel, shape, surroundings};
  grid.shared_bytes = lay_out(module, kernel, grid.addresses) + shape.shared_bytes;
  take_parameters(grid, parameters);
  const Bits blocks = Bits{shape.grid[0]} * shape.grid[1] * shape.grid[2];
  std::list<Block> resident;
  for (Bits started = 0; started < blocks || !resident.empty();) {
    if (started < blocks && resident.size() < most_resident_blocks) {
      start(resident.emplace_back(), grid, started++);
    }
    for (auto block = resident.begin(); block != resident.end();) {
      block = take_turn(*block) ? std::next(block) : resident.erase(block);
    }
  }
  return 0;
} catch (Error error) {
  return static_cast<int>(error);
}

}  // namespace cuda_double::ptx
