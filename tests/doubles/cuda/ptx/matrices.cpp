// A warp's matrix instructions. Lane L holds parts of row or column L / 4 of each fragment.
#include <algorithm>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

/// Moves 8 by 8 matrices of 16-bit elements. Lane 8 * M + R has the address of row R of matrix M.
template <Access access>
void move_matrices(const Lanes& lanes) {
  const Instruction& instruction = *lanes[0]->present;
  const Operand& fragments = instruction[access == Access::read ? 0 : 1];
  const Operand& address = instruction[access == Access::read ? 1 : 0];
  const bool transposed = instruction.has(Modifier::trans);
  Place rows[32];
  for (std::size_t row = 0; row < 8 * fragments.size(); ++row) {
    rows[row] = locate(*lanes[row], instruction.space, address, 16, access);
  }
  for (Thread* thread : lanes) {
    for (std::size_t matrix = 0; matrix < fragments.size(); ++matrix) {
      Bits pair = 0;
      for (std::size_t half = 0; half < 2; ++half) {
        std::size_t row = thread->lane() / 4, column = thread->lane() % 4 * 2 + half;
        if (transposed) std::swap(row, column);
        const Place& place = rows[8 * matrix + row];
        if (access == Access::write) {
          place.store(2 * column, 2, {thread->bits(fragments[matrix]) >> 16 * half});
        } else {
          pair |= place.load(2 * column, 2).bits << 16 * half;
        }
      }
      if (access == Access::read) thread->set(fragments[matrix], pair);
    }
  }
}

/// Element `index` of a thread's fragment, whose registers may hold two each.
double element(const Thread& thread, const Operand& fragment, Type type, std::size_t index) {
  if (type.bits == 16) return real_of(thread.bits(fragment[index / 2]) >> 16 * (index % 2), type);
  return real_of(thread.bits(fragment[index]), type);
}

// D = A * B + C, where A has 16 rows and B has 8 columns.
void multiply(const Lanes& lanes) {
  const Instruction& instruction = *lanes[0]->present;
  const auto& [d_type, a_type, b_type, c_type] = instruction.types;
  if (a_type.kind != Type::real || a_type.bits == 64)
    refuse(*lanes[0], "the interpreter does not have these types");
  const std::size_t depth = instruction.has(Modifier::m16n8k16) ? 16 : 8;
  const std::size_t packed = a_type.bits == 16 ? 2 : 1;
  double a[16][16] = {}, b[16][8] = {};
  for (const Thread* thread : lanes) {
    const std::size_t group = thread->lane() / 4, first = thread->lane() % 4 * packed;
    for (std::size_t i = 0; i < depth / 2; ++i) {
      const std::size_t word = i / packed;
      a[group + word % 2 * 8][first + i % packed + word / 2 * 4 * packed] =
          element(*thread, instruction[1], a_type, i);
      if (i < depth / 4)
        b[first + i % packed + word * 4 * packed][group] =
            element(*thread, instruction[2], b_type, i);
    }
  }
  for (Thread* thread : lanes) {
    Bits results[4];
    for (std::size_t i = 0; i < 4; ++i) {
      const std::size_t row = thread->lane() / 4 + i / 2 * 8,
                        column = thread->lane() % 4 * 2 + i % 2;
      double sum = element(*thread, instruction[3], c_type, i);
      for (std::size_t k = 0; k < depth; ++k) sum += a[row][k] * b[k][column];
      results[i] = bits_of(sum, d_type, instruction);
    }
    for (std::size_t i = 0; i < instruction[0].size(); ++i) {
      thread->set(instruction[0][i],
                  d_type.bits == 16 ? results[2 * i] | results[2 * i + 1] << 16 : results[i]);
    }
  }
}

template <Meeting what>
void with_whole_warp(Thread& thread, const Instruction&) {
  const Meeting checked = [](const Lanes& lanes) {
    const Thread& first = **std::find_if(lanes.begin(), lanes.end(),
                                         [](const Thread* lane) { return lane != nullptr; });
    for (const Thread* lane : lanes) {
      if (lane == nullptr || lane->present != first.present)
        refuse(first, "not all of the warp is there", Error::timeout);
    }
    what(lanes);
  };
  thread.meet(checked, ~Bits{0});
}

}  // namespace

Actions matrix_actions() {
  return {{"ldmatrix", with_whole_warp<move_matrices<Access::read>>},
          {"stmatrix", with_whole_warp<move_matrices<Access::write>>},
          {"mma", with_whole_warp<multiply>}};
}

}  // namespace cuda_double::ptx
