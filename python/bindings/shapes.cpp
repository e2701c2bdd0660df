#include <plainfault/check.hpp>
#include <plainfault/core/format.hpp>

#include "convert.hpp"
#include "core.hpp"

namespace plainfault::python {
namespace {

using namespace nb::literals;
using Text = const Py<std::string>&;
using Integer = const Py<std::int64_t>&;
using List = const Py<Sizes>&;
using One = const Py<Tensor>&;
using Many = const Py<std::vector<Tensor>>&;

// Strides are read only where they matter: some tensors, such as sparse ones, raise when asked.
Sizes strides_of(nb::handle array) {
  const nb::object strides = nb::hasattr(array, "stride")
                                 ? array.attr("stride")()
                                 : nb::getattr(array, "strides", nb::none());
  return strides.is_none() ? Sizes() : as<Sizes>(strides, "each stride");
}

void bind_tensors(nb::module_& module) {
  module.def("tensor_text", [](One tensor) {
    std::string text;
    format_to(text, "{}", {tensor("the tensor").view()});
    return Py(text);
  });
  module.def(
      "describe",
      [](One given) {
        Tensor tensor = given("the tensor");
        try {
          tensor.strides = strides_of(given.object);
        } catch (const nb::python_error& error) {
          if (!error.matches(PyExc_Exception)) throw;
        }
        const nb::object dtype =
            tensor.own_dtype.empty() ? write(tensor.dtype) : write(tensor.own_dtype);
        return nb::make_tuple(dtype, write(tensor.shape), write(tensor.strides));
      },
      nb::sig("def describe(tensor: plainfault.Operand, /) -> "
              "tuple[str, tuple[int, ...], tuple[int, ...]]"));
}

void bind_joins(nb::module_& module) {
  module.def(
      "broadcast",
      [](Text operation, const nb::args& operands) {
        const auto tensors = as<std::vector<Tensor>>(operands, "each operand");
        return Py(broadcast(operation("operation"), views(tensors)).value());
      },
      nb::sig("def broadcast(operation: str, *operands: plainfault.Operand) -> tuple[int, ...]"),
      "operation"_a, "operands"_a,
      "The shape that the operands broadcast to. Axes align from the inside.");
  module.def(
      "broadcast_to",
      [](Text operation, One x, One target) {
        return Py(
            broadcast_to(operation("operation"), x("x").view(), target("target").view()).value());
      },
      "operation"_a, "x"_a, "target"_a,
      "The shape of `target`, if `x` broadcasts to it unchanged.");
  module.def(
      "matmul",
      [](Text operation, One a, One b) {
        return Py(matmul(operation("operation"), a("a").view(), b("b").view()).value());
      },
      "operation"_a, "a"_a, "b"_a, "The shape of `a @ b`.");
  module.def(
      "tile_to",
      [](Text operation, One x, One target) {
        return Py(tile_to(operation("operation"), x("x").view(), target("target").view()).value());
      },
      "operation"_a, "x"_a, "target"_a, "The shape of `target`, if whole copies of `x` fill it.");
  module.def(
      "grouped_matmul",
      [](Text operation, One a, One b) {
        return Py(grouped_matmul(operation("operation"), a("a").view(), b("b").view()).value());
      },
      "operation"_a, "a"_a, "b"_a,
      "The shape of `b @ a.mT`, where each batch size of `a` divides that of `b`.");
  module.def(
      "cat",
      [](Text operation, Many operands, Integer axis) {
        return Py(cat(operation("operation"), views(operands("operands")), axis("axis")).value());
      },
      "operation"_a, "operands"_a, "axis"_a, "The shape of `operands` joined along `axis`.");
  module.def(
      "stack",
      [](Text operation, Many operands, Integer axis) {
        return Py(stack(operation("operation"), views(operands("operands")), axis("axis")).value());
      },
      "operation"_a, "operands"_a, "axis"_a, "The shape of `operands` stacked along a new `axis`.");
  module.def(
      "gather",
      [](Text operation, One x, Integer axis, One index) {
        return Py(gather(operation("operation"), x("x").view(), axis("axis"), index("index").view())
                      .value());
      },
      "operation"_a, "x"_a, "axis"_a, "index"_a,
      "The shape of `x` gathered along `axis`, as in PyTorch.");
  module.def(
      "scatter",
      [](Text operation, One x, Integer axis, One index, One source) {
        return Py(scatter(operation("operation"), x("x").view(), axis("axis"),
                          index("index").view(), source("source").view())
                      .value());
      },
      "operation"_a, "x"_a, "axis"_a, "index"_a, "source"_a,
      "The shape of `x`, if `source` can be scattered into it, as in PyTorch.");
}

void bind_views(nb::module_& module) {
  module.def(
      "reshape",
      [](Text operation, One x, List sizes) {
        return Py(reshape(operation("operation"), x("x").view(), sizes("sizes")).value());
      },
      "operation"_a, "x"_a, "sizes"_a,
      "`sizes`, with a -1 worked out, if they hold as much as `x`.");
  module.def(
      "reshape_into",
      [](Text operation, One x, List sizes, One output) {
        return Py(reshape_into(operation("operation"), x("x").view(), sizes("sizes"),
                               output("output").view())
                      .value());
      },
      "operation"_a, "x"_a, "sizes"_a, "output"_a,
      "As reshape(), where the answer must be the shape of `output`.");
  module.def(
      "permute",
      [](Text operation, One x, List axes) {
        return Py(permute(operation("operation"), x("x").view(), axes("axes")).value());
      },
      "operation"_a, "x"_a, "axes"_a, "The shape whose axis `i` is axis `axes[i]` of `x`.");
  using End = const Py<std::optional<std::int64_t>>&;
  module.def(
      "slice",
      [](Text operation, One x, Integer axis, End start, End stop, Integer step) {
        const bool backward = step("step") < 0;
        return Py(slice(operation("operation"), x("x").view(), axis("axis"),
                        start("start").value_or(backward ? INT64_MAX : INT64_MIN),
                        stop("stop").value_or(backward ? INT64_MIN : INT64_MAX), step("step"))
                      .value());
      },
      "operation"_a, "x"_a, "axis"_a, "start"_a.none(), "stop"_a.none(), "step"_a = 1,
      "The shape of `start:stop:step` along `axis`.");
  module.def(
      "reduce",
      [](Text operation, One x, List axes, bool keep_dims, bool needs_elements) {
        return Py(
            reduce(operation("operation"), x("x").view(), axes("axes"), {keep_dims, needs_elements})
                .value());
      },
      "operation"_a, "x"_a, "axes"_a = nb::tuple(), nb::kw_only(), "keep_dims"_a = false,
      "needs_elements"_a = false,
      R"(The shape of `x` reduced over `axes`, or over all of them if there are none.

`needs_elements` refuses an axis of size 0, as max and argmin must.)");
}

void bind_windows(nb::module_& module) {
  const nb::tuple none;
  module.def(
      "convolution",
      [](Text operation, One input, One weight, List stride, List padding, List dilation,
         Integer groups) {
        return Py(convolution(operation("operation"), input("input").view(),
                              weight("weight").view(), stride("stride"), padding("padding"),
                              dilation("dilation"), groups("groups"))
                      .value());
      },
      "operation"_a, "input"_a, "weight"_a, "stride"_a = none, "padding"_a = none,
      "dilation"_a = none, "groups"_a = 1,
      "The shape of `input` convolved with `weight`, which is (out, in / groups, kernel...).");
  module.def(
      "transposed_convolution",
      [](Text operation, One input, One weight, List stride, List padding, List dilation,
         Integer groups, List output_padding) {
        return Py(transposed_convolution(operation("operation"), input("input").view(),
                                         weight("weight").view(), stride("stride"),
                                         padding("padding"), dilation("dilation"), groups("groups"),
                                         output_padding("output_padding"))
                      .value());
      },
      "operation"_a, "input"_a, "weight"_a, "stride"_a = none, "padding"_a = none,
      "dilation"_a = none, "groups"_a = 1, "output_padding"_a = none,
      "The shape after a transposed convolution. `weight` is (in, out / groups, kernel...).");
  module.def(
      "pooling",
      [](Text operation, One input, List kernel, List stride, List padding, List dilation,
         bool round_up) {
        return Py(pooling(operation("operation"), input("input").view(), kernel("kernel"),
                          stride("stride"), padding("padding"), dilation("dilation"),
                          round_up ? Rounding::up : Rounding::down)
                      .value());
      },
      "operation"_a, "input"_a, "kernel"_a, "stride"_a = none, "padding"_a = none,
      "dilation"_a = none, nb::kw_only(), "round_up"_a = false,
      R"(The shape of `input` pooled by `kernel`, which has one size for each spatial axis.

`round_up` keeps a last window that runs past the edge, as PyTorch's `ceil_mode` does.)");
  module.def(
      "average_pooling",
      [](Text operation, One input, List kernel, List stride, List padding, bool round_up) {
        return Py(average_pooling(operation("operation"), input("input").view(), kernel("kernel"),
                                  stride("stride"), padding("padding"),
                                  round_up ? Rounding::up : Rounding::down)
                      .value());
      },
      "operation"_a, "input"_a, "kernel"_a, "stride"_a = none, "padding"_a = none, nb::kw_only(),
      "round_up"_a = false,
      "As pooling(). Over three axes, `input` must hold `kernel` before it is padded.");
}

void bind_properties(nb::module_& module) {
  module.def(
      "count_elements",
      [](Text operation, One x) {
        return count_elements(operation("operation"), x("x").view()).value();
      },
      "operation"_a, "x"_a, "The product of the sizes, if it is below 2^63.");
  module.def(
      "count_bytes",
      [](Text operation, One x) {
        return count_bytes(operation("operation"), x("x").view()).value();
      },
      "operation"_a, "x"_a, "The size of a dense tensor, if it is below 2^63.");
  module.def(
      "valid_axis",
      [](Text operation, One x, Integer axis) {
        return valid_axis(operation("operation"), x("x").view(), axis("axis")).value();
      },
      "operation"_a, "x"_a, "axis"_a, "`axis` counted from the front.");
  module.def(
      "has_rank",
      [](Text operation, One x, const Py<std::uint32_t>& rank,
         const Py<std::optional<std::uint32_t>>& highest) {
        const auto most = highest("highest");
        (most ? has_rank(operation("operation"), x("x").view(), rank("rank"), *most)
              : has_rank(operation("operation"), x("x").view(), rank("rank")))
            .throw_if_failed();
      },
      "operation"_a, "x"_a, "rank"_a, "highest"_a = nb::none(),
      "Requires `rank` axes, or from `rank` to `highest`.");
  module.def(
      "has_dtype",
      [](Text operation, One x, const Py<DType>& needed) {
        const DType dtype = needed("needed");
        const Tensor tensor = x("x");
        if (dtype != DType::unknown) {
          return has_dtype(operation("operation"), tensor.view(), dtype).throw_if_failed();
        }
        const std::string name = own_dtype_name(needed.object);
        if (name.empty()) refuse(PyExc_ValueError, "needed", "a dtype with a name", needed.object);
        has_dtype(operation("operation"), tensor.view(), OwnDType{name.c_str()}).throw_if_failed();
      },
      "operation"_a, "x"_a, "needed"_a,
      "Requires a dtype, given by name or as any library's own object.");
  module.def(
      "output_matches",
      [](Text operation, One output, List shape) {
        output_matches(operation("operation"), output("output").view(), shape("shape"))
            .throw_if_failed();
      },
      "operation"_a, "output"_a, "shape"_a, "Requires `output` to have exactly this shape.");
  module.def(
      "same_dtype",
      [](Text operation, const nb::args& operands) {
        const auto tensors = as<std::vector<Tensor>>(operands, "each operand");
        for (std::size_t next = 1; next < tensors.size(); ++next) {
          same_dtype(operation("operation"), tensors[0].view(), tensors[next].view())
              .throw_if_failed();
        }
      },
      nb::sig("def same_dtype(operation: str, *operands: plainfault.Operand) -> None"),
      "operation"_a, "operands"_a, "Requires all the operands to have one dtype.");
  module.def(
      "same_dim_order",
      [](Text operation, const nb::args& operands) {
        auto tensors = as<std::vector<Tensor>>(operands, "each operand");
        for (std::size_t a = 0; a < tensors.size(); ++a) {
          tensors[a].strides = strides_of(operands[a]);
        }
        for (std::size_t a = 0; a < tensors.size(); ++a) {
          for (std::size_t b = a + 1; b < tensors.size(); ++b) {
            same_dim_order(operation("operation"), tensors[a].view(), tensors[b].view())
                .throw_if_failed();
          }
        }
      },
      nb::sig("def same_dim_order(operation: str, *operands: plainfault.Operand) -> None"),
      "operation"_a, "operands"_a,
      "Requires all the operands to keep their axes in the same order in memory.");
}

}  // namespace

void bind_shapes(nb::module_& module) {
  bind_tensors(module);
  bind_joins(module);
  bind_views(module);
  bind_windows(module);
  bind_properties(module);
}

}  // namespace plainfault::python
