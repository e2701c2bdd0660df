// Answers compare_with_numpy.py. Each line is a rule's name and lists of integers, each list ending
// in a semicolon. Odd lines use int32 sizes, and even lines int64.
#include <iostream>
#include <plainfault/check.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace plainfault {
namespace {

using Lists = std::vector<ShapeView>;

Result<Shape> as_shape(const Status& status) {
  PF_TRY(status);
  return Shape();
}

template <class Number>
Result<Shape> as_shape(const Result<Number>& number) {
  PF_TRY(number);
  return Shape{number.value()};
}

TensorView tensor(ShapeView shape) { return {{}, DType::float32, shape}; }

Result<Shape> apply_rule(const std::string& rule, const Lists& in) {
  if (rule == "broadcast") return broadcast(in[0], in[1]);
  if (rule == "broadcast_many") return broadcast({}, in);
  if (rule == "broadcast_to") return broadcast_to({}, in[0], in[1]);
  if (rule == "matmul") return matmul({}, in[0], in[1]);
  if (rule == "reshape") return reshape({}, in[0], in[1]);
  if (rule == "cat") return cat({}, Lists(in.begin() + 1, in.end()), in[0][0]);
  if (rule == "stack") return stack({}, Lists(in.begin() + 1, in.end()), in[0][0]);
  if (rule == "permute") return permute({}, in[0], in[1]);
  if (rule == "slice") return slice({}, in[0], in[1][0], in[1][1], in[1][2], in[1][3]);
  if (rule == "reduce") return reduce({}, in[0], in[1], {in[2][0] != 0, in[2][1] != 0});
  if (rule == "gather") return gather({}, in[0], in[1][0], in[2]);
  if (rule == "scatter") return scatter({}, in[0], in[1][0], in[2], in[3]);
  if (rule == "convolution") return convolution({}, in[0], in[1], in[2], in[3], in[4], in[5][0]);
  if (rule == "transposed_convolution") {
    return transposed_convolution({}, in[0], in[1], in[2], in[3], in[4], in[5][0], in[6]);
  }
  if (rule == "pooling") {
    return pooling({}, in[0], in[1], in[2], in[3], in[4], static_cast<Rounding>(in[5][0]));
  }
  if (rule == "average_pooling") {
    return average_pooling({}, in[0], in[1], in[2], in[3], static_cast<Rounding>(in[4][0]));
  }
  if (rule == "valid_axis") return as_shape(valid_axis({}, in[0], in[1][0]));
  if (rule == "output_matches") return as_shape(output_matches({}, in[0], in[1]));
  if (rule == "count_elements") return as_shape(count_elements({}, in[0]));
  if (rule == "count_bytes") return as_shape(count_bytes({}, tensor(in[0])));
  PF_REQUIRE(rule == "same_dim_order", "there is no rule named {}", rule);
  const TensorView both = tensor(in[0]);
  return as_shape(same_dim_order({}, both.with_strides(in[1]), both.with_strides(in[2])));
}

template <class Int>
void answer(const std::string& line) {
  std::istringstream words(line);
  std::string rule;
  words >> rule;
  std::vector<std::vector<Int>> lists(1);
  for (std::string word; words >> word;) {
    if (word == ";") {
      lists.emplace_back();
    } else {
      lists.back().push_back(static_cast<Int>(std::stoll(word)));
    }
  }
  const Result<Shape> shape = apply_rule(rule, Lists(lists.begin(), lists.end() - 1));
  std::cout << (shape.ok() ? "" : "error: ")
            << (shape.ok() ? shape_text(shape.value()).c_str() : shape.error().message()) << '\n';
}

}  // namespace
}  // namespace plainfault

int main() {
  bool narrow = true;
  for (std::string line; std::getline(std::cin, line); narrow = !narrow) {
    (narrow ? plainfault::answer<std::int32_t> : plainfault::answer<std::int64_t>)(line);
  }
}
