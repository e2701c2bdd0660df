// What the library's views of a Python tensor point into.
#pragma once

#include <plainfault/core/tensor.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace plainfault::python {

/// Sizes, axes or strides. In Python one number stands for a list of one.
struct Sizes {
  std::vector<std::int64_t> values;

  operator ShapeView() const { return values; }
};

/// A tuple of sizes, or anything with a shape.
struct Tensor {
  std::string name;
  DType dtype = DType::unknown;
  Sizes shape;
  Sizes strides;
  std::string own_dtype;  ///< The name of a dtype that is `unknown`, if it has one.
  bool innermost_first = false;

  TensorView view() const {
    return TensorView(name, dtype, ShapeView(shape).innermost_first(innermost_first))
        .with_strides(strides)
        .with_own_dtype({own_dtype.empty() ? nullptr : own_dtype.c_str()});
  }
};

inline std::vector<TensorView> views(const std::vector<Tensor>& tensors) {
  std::vector<TensorView> result;
  result.reserve(tensors.size());
  for (const Tensor& tensor : tensors) result.push_back(tensor.view());
  return result;
}

}  // namespace plainfault::python
