// Shuffles, votes and barriers. Threads that meet may be at different instructions of one kind.
#include <algorithm>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

using M = Modifier;

/// Each lane's operand of that number. A lane that is absent gives garbage.
std::array<Bits, 32> sources(const Lanes& lanes, std::size_t operand) {
  std::array<Bits, 32> values;
  for (std::size_t lane = 0; lane < 32; ++lane) {
    const Thread* thread = lanes[lane];
    values[lane] = thread != nullptr ? thread->bits((*thread->present)[operand]) : garbage;
  }
  return values;
}

template <class Test>
Bits lanes_where(const Lanes& lanes, Test test) {
  Bits mask = 0;
  for (std::size_t lane = 0; lane < 32; ++lane)
    mask |= Bits{lanes[lane] != nullptr && test(lane)} << lane;
  return mask;
}

Bits lanes_present(const Lanes& lanes) {
  return lanes_where(lanes, [](std::size_t) { return true; });
}

template <class Serve>
void for_each_thread(const Lanes& lanes, Serve serve) {
  for (Thread* thread : lanes) {
    if (thread != nullptr) serve(*thread, *thread->present);
  }
}

/// Sets a result of the form `d` or `d|p`.
void give(Thread& thread, Bits result, bool predicate) {
  const Operand& to = (*thread.present)[0];
  thread.set(to[0], result);
  if (to.size() > 1) thread.set(to[1], predicate);
}

void shuffle(const Lanes& lanes) {
  const auto values = sources(lanes, 1);
  for_each_thread(lanes, [&](Thread& thread, const Instruction& instruction) {
    const int lane = static_cast<int>(thread.lane());
    const int given = static_cast<int>(thread.bits(instruction[2]) & 31);
    const int packed = static_cast<int>(thread.bits(instruction[3]) & 0xFFFF);
    const int segment = packed >> 8 & 31;
    const int limit = (lane & segment) | (packed & 31 & ~segment);
    const int from = instruction.has(M::up)     ? lane - given
                     : instruction.has(M::down) ? lane + given
                     : instruction.has(M::bfly) ? lane ^ given
                                                : (lane & segment) | (given & ~segment);
    const bool in_range = instruction.has(M::up) ? from >= limit : from <= limit;
    give(thread, values[in_range ? from : lane], in_range);
  });
}

void vote(const Lanes& lanes) {
  const auto values = sources(lanes, 1);
  const Bits ayes = lanes_where(lanes, [&](std::size_t lane) { return values[lane] != 0; });
  const bool all = ayes == lanes_present(lanes);
  for_each_thread(lanes, [&](Thread& thread, const Instruction& instruction) {
    thread.set(instruction[0], instruction.has(M::ballot) ? ayes
                               : instruction.has(M::any)  ? ayes != 0
                               : instruction.has(M::all)  ? all
                                                          : all || ayes == 0);
  });
}

void match(const Lanes& lanes) {
  const auto values = sources(lanes, 1);
  for_each_thread(lanes, [&](Thread& thread, const Instruction& instruction) {
    const Bits alike =
        lanes_where(lanes, [&](std::size_t lane) { return values[lane] == values[thread.lane()]; });
    const bool all = alike == lanes_present(lanes);
    give(thread, all || instruction.has(M::any) ? alike : 0, all);
  });
}

void reduce(const Lanes& lanes) {
  const auto values = sources(lanes, 1);
  for_each_thread(lanes, [&](Thread& thread, const Instruction& instruction) {
    Bits result = values[thread.lane()];
    for (std::size_t lane = 0; lane < 32; ++lane) {
      if (lanes[lane] != nullptr && lane != thread.lane())
        result = updated(result, values[lane], instruction);
    }
    thread.set(instruction[0], result);
  });
}

void elect(const Lanes& lanes) {
  const auto leader = static_cast<Bits>(__builtin_ctzll(lanes_present(lanes)));
  for_each_thread(lanes, [&](Thread& thread, const Instruction&) {
    give(thread, leader, thread.lane() == leader);
  });
}

// A warp arrives as a whole, and counts as 32 threads however many have exited.
void arrive(const Lanes& lanes) {
  Barrier* barrier = nullptr;
  for_each_thread(lanes, [&](Thread& thread, const Instruction& instruction) {
    const std::size_t first = instruction.has(M::red) ? 1 : 0;
    const bool counted = instruction.operands.size() == (instruction.has(M::red) ? 4 : 2);
    if (barrier == nullptr) {
      barrier = &thread.block->barriers[thread.bits(instruction[first]) % 16];
      barrier->arrived += 32;
      barrier->expected = counted ? thread.bits(instruction[first + 1]) : 0;
    }
    if (instruction.has(M::arrive)) return;
    thread.state = Thread::at_barrier;
    barrier->waiting.push_back(&thread);
  });
}

void wait_at_barrier(Thread& thread, const Instruction& instruction) {
  if (instruction.has(M::warp))
    return thread.meet([](const Lanes&) {}, thread.bits(instruction[0]));
  thread.meet(arrive, ~Bits{0});
}

void open(Barrier& barrier) {
  Bits ayes = 0;
  for (const Thread* thread : barrier.waiting) {
    if (thread->present->has(M::red) && thread->holds(thread->present->operands.back())) ++ayes;
  }
  for (Thread* thread : barrier.waiting) {
    const Instruction& instruction = *thread->present;
    thread->state = Thread::running;
    if (!instruction.has(M::red)) continue;
    thread->set(instruction[0], instruction.has(M::popc)  ? ayes
                                : instruction.has(M::or_) ? ayes != 0
                                                          : ayes == barrier.waiting.size());
  }
  barrier = {};
}

/// The mask is the last operand.
template <Meeting what>
void with_mask(Thread& thread, const Instruction& instruction) {
  thread.meet(what, thread.bits(instruction[instruction.operands.size() - 1]));
}

}  // namespace

// A warp that has exited is not waited for, unless the barrier counts on it.
void open_barriers(Block& block) {
  std::bitset<32> live_warps;
  for (const Thread& thread : block.threads) {
    if (thread.state != Thread::exited) live_warps.set(thread.number / 32);
  }
  for (Barrier& barrier : block.barriers) {
    const Bits expected = barrier.expected != 0 ? barrier.expected : 32 * live_warps.count();
    if (barrier.arrived != 0 && barrier.arrived >= expected) open(barrier);
  }
}

Actions warp_actions() {
  return {{"shfl", with_mask<shuffle>},
          {"vote", with_mask<vote>},
          {"match", with_mask<match>},
          {"redux", with_mask<reduce>},
          {"elect", with_mask<elect>},
          {"bar", wait_at_barrier},
          {"barrier", wait_at_barrier},
          // No two threads run together here, which the ISA allows.
          {"activemask", [](Thread& thread, const Instruction& instruction) {
             thread.set(instruction[0], Bits{1} << thread.lane());
           }}};
}

}  // namespace cuda_double::ptx
