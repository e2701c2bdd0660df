// Calls the kernel of op_hypot.cpp through ExecuTorch's registry, as a loaded program would.
#include <executorch/extension/tensor/tensor_ptr_maker.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <executorch/runtime/platform/runtime.h>

#include <cstdio>

namespace {

namespace et = executorch::runtime;
using executorch::extension::full;
using executorch::extension::TensorPtr;

void call(const TensorPtr& a, const TensorPtr& b) {
  const TensorPtr out = full({2, 3, 4}, 0);
  et::EValue values[] = {*a, *b, *out};
  et::EValue* stack[] = {&values[0], &values[1], &values[2]};
  et::KernelRuntimeContext context;
  const et::Span<et::EValue*> arguments(stack);
  et::get_op_function_from_registry("example::hypot.out").get()(context, arguments);
  std::printf("%s, and out[0] is %g\n", et::to_string(context.failure_state()),
              out->const_data_ptr<float>()[0]);
  std::fflush(stdout);
}

}  // namespace

int main() {
  et::runtime_init();
  call(full({2, 3, 4}, 3), full({5, 4}, 4));
  call(full({2, 3, 4}, 3), full({3, 1}, 4));
}
