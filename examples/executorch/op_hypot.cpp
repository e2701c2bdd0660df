// A custom ExecuTorch kernel: the length of (a, b) for each pair of elements, with broadcasting.
#include <executorch/extension/kernel_util/make_boxed_from_unboxed_functor.h>
#include <plainfault/executorch.hpp>

#include <cmath>

namespace {

namespace pf = plainfault;
using executorch::aten::Tensor;
using executorch::runtime::KernelRuntimeContext;

// The element of `tensor` at the place of `out`'s element number `index`.
float& element(const Tensor& tensor, const Tensor& out, ssize_t index) {
  ssize_t offset = 0;
  for (ssize_t back = 1; back <= tensor.dim(); ++back) {
    const ssize_t axis = tensor.dim() - back, size = out.size(out.dim() - back);
    if (tensor.size(axis) != 1) offset += index % size * tensor.strides()[axis];
    index /= size;
  }
  return tensor.mutable_data_ptr<float>()[offset];
}

Tensor& hypot_out(KernelRuntimeContext& context, const Tensor& a, const Tensor& b, Tensor& out) {
  const pf::Name op = PF_NAME("hypot");
  const pf::TensorView tensors[] = {pf::from_executorch(PF_NAME("a"), a),
                                    pf::from_executorch(PF_NAME("b"), b),
                                    pf::from_executorch(PF_NAME("out"), out)};
  for (const pf::TensorView& tensor : tensors) {
    PF_EXECUTORCH_CHECK(context, pf::has_dtype(op, tensor, pf::DType::float32), out);
  }
  const auto shape = pf::broadcast(op, tensors[0], tensors[1]);
  PF_EXECUTORCH_CHECK(context, shape, out);
  PF_EXECUTORCH_CHECK(context, pf::resize_output(op, PF_NAME("out"), out, shape.value()), out);

  for (ssize_t i = 0; i < out.numel(); ++i) {
    element(out, out, i) = std::hypot(element(a, out, i), element(b, out, i));
  }
  return out;
}

}  // namespace

EXECUTORCH_LIBRARY(example, "hypot.out", hypot_out);
