// Floating-point arithmetic. What a GPU approximates is rounded correctly here.
#include <cmath>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

template <class Operation>
void for_each_lane(Thread& thread, const Instruction& instruction, Operation operation) {
  const Type type = instruction.types[0];
  const Rounding rounding(instruction);
  Bits result = 0;
  for (int shift = 0; shift < type.bits * type.lanes; shift += type.bits) {
    double sources[3] = {};
    for (std::size_t i = 1; i < instruction.operands.size() && i <= 3; ++i) {
      sources[i - 1] =
          real_of(thread.bits(instruction[i]) >> shift, type, instruction.has(Modifier::ftz));
    }
    result |= bits_of(operation(sources), type, instruction) << shift;
  }
  thread.set(instruction[0], result);
}

// Unlike a sum or a product, this can differ if it is rounded to double first.
double fused(const double* x, Type type) {
  if (type.bits != 32) return std::fma(x[0], x[1], x[2]);
  return std::fmaf(static_cast<float>(x[0]), static_cast<float>(x[1]), static_cast<float>(x[2]));
}

double least(double a, double b, const Instruction& instruction) {
  if (instruction.has(Modifier::NaN) && std::isunordered(a, b)) return NAN;
  return a == b && std::signbit(b) ? b : a == b ? a : std::fmin(a, b);
}

void test_class(Thread& thread, const Instruction& instruction) {
  const Type type = instruction.types[0];
  const Bits bits = thread.bits(instruction[1]);
  const double x = real_of(bits, type);
  const bool subnormal = x != 0 && real_of(bits, type, true) == 0;
  thread.set(instruction[0], instruction.has(Modifier::finite)       ? std::isfinite(x)
                             : instruction.has(Modifier::infinite)   ? std::isinf(x)
                             : instruction.has(Modifier::number)     ? !std::isnan(x)
                             : instruction.has(Modifier::notanumber) ? std::isnan(x)
                             : instruction.has(Modifier::subnormal)
                                 ? subnormal
                                 : std::isfinite(x) && !subnormal);
}

}  // namespace

#define GIVES(opcode, result)                                                      \
  {                                                                                \
    opcode, [](Thread& thread, const Instruction& instruction) {                   \
      for_each_lane(thread, instruction, [&](const double* x) { return result; }); \
    }                                                                              \
  }

Actions real_actions() {
  return {
      GIVES("add", x[0] + x[1]),
      GIVES("sub", x[0] - x[1]),
      GIVES("mul", x[0] * x[1]),
      GIVES("div", x[0] / x[1]),
      GIVES("fma", fused(x, instruction.types[0])),
      GIVES("mad", fused(x, instruction.types[0])),
      GIVES("min", least(x[0], x[1], instruction)),
      GIVES("max", -least(-x[0], -x[1], instruction)),
      GIVES("abs", std::fabs(x[0])),
      GIVES("neg", -x[0]),
      GIVES("copysign", std::copysign(x[1], x[0])),
      GIVES("rcp", 1 / x[0]),
      GIVES("sqrt", std::sqrt(x[0])),
      GIVES("rsqrt", 1 / std::sqrt(x[0])),
      GIVES("sin", std::sin(x[0])),
      GIVES("cos", std::cos(x[0])),
      GIVES("tanh", std::tanh(x[0])),
      GIVES("ex2", std::exp2(x[0])),
      GIVES("lg2", std::log2(x[0])),
      {"testp", test_class},
  };
}

}  // namespace cuda_double::ptx
