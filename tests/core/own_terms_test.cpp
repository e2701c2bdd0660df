// Shapes that are innermost first, operands that repeat, and a runtime's own dtypes.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>
#include <vector>

#include "outcome.hpp"

namespace plainfault {
namespace {

using Sizes = std::vector<std::int64_t>;

ShapeView inner(ShapeView sizes) { return sizes.innermost_first(); }

class Chance {
 public:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<unsigned>(high - low + 1));
  }

  Sizes sizes(std::int64_t rank) {
    constexpr std::int64_t choices[] = {0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 4, 4, 4, 6};
    Sizes made;
    while (rank-- > 0) made.push_back(choices[engine_() % std::size(choices)]);
    return made;
  }

 private:
  std::mt19937 engine_{19};
};

TEST(InnermostFirst, AxesAreShownAndBlamedAsTheyAreStored) {
  EXPECT_EQ(outcome(broadcast("add", {"a", inner({4, 3, 2})}, {"b", inner({4, 5})})),
            "add: cannot broadcast a (4, 3, 2) with b (4, 5): 3 and 5 differ at axis 1");
  EXPECT_EQ(
      outcome(matmul("mm", {"a", inner({4, 5})}, {"b", inner({7, 8})})),
      "mm: cannot multiply a (4, 5) by b (7, 8): inner sizes 4 (axis 0) and 8 (axis 1) differ");
  EXPECT_EQ(outcome(convolution("conv", {"x", inner({9, 9, 3, 1})}, {"w", inner({3, 3, 4, 8})})),
            "conv: cannot convolve x (9, 9, 3, 1) with w (3, 3, 4, 8): axis 2 has 3 channels, and "
            "the weight takes 4 x 1 groups");
}

TEST(InnermostFirst, AnAnswerKeepsItsOrderForTheNextRule) {
  const auto product = matmul("linear", inner({4, 5}), inner({8, 4}));
  EXPECT_EQ(outcome(broadcast("linear", product.value(), {"bias", inner({8})})), "(8, 5)");
}

TEST(InnermostFirst, OperandsInDifferentOrdersAreRefused) {
  const std::int64_t sizes[] = {2, 2, 2};
  const Operand a("a", inner(sizes)), b("b", sizes);
  for (const auto& result :
       {broadcast("op", a, b), broadcast("op", {a, a, b}), broadcast_to("op", a, b),
        tile_to("op", a, b), matmul("op", a, b), grouped_matmul("op", a, b), cat("op", {a, b}, 0),
        stack("op", {a, b}, 0), gather("op", a, 0, b), scatter("op", a, 0, b, b),
        convolution("op", a, b), transposed_convolution("op", a, b),
        reshape_into("op", a, sizes, b)}) {
    EXPECT_EQ(outcome(result), "op: only one of a (2, 2, 2) and b (2, 2, 2) is innermost first");
  }
}

/// Gives a rule's arguments as they are, or reversed and innermost first.
struct Mirror {
  ShapeView list(Sizes sizes) {
    if (reversed) std::reverse(sizes.begin(), sizes.end());
    return kept.emplace_back(std::move(sizes));
  }
  ShapeView shape(const Sizes& sizes) { return list(sizes).innermost_first(reversed); }
  std::int64_t axis(std::int64_t number) const { return reversed ? -1 - number : number; }

  bool reversed;
  std::vector<Sizes> kept = {};
};

TEST(InnermostFirst, EveryRuleGivesTheReverseOfItsUsualAnswer) {
  Chance chance;
  Sizes a, b, window, steps, padding;
  std::int64_t axis = 0, groups = 0;
  const std::function<Result<Shape>(Mirror&)> rules[] = {
      [&](Mirror& m) { return broadcast(m.shape(a), m.shape(b)); },
      [&](Mirror& m) {
        return broadcast("", {m.shape(a), m.shape(b), m.shape(window)});
      },
      [&](Mirror& m) { return broadcast_to("", m.shape(a), m.shape(b)); },
      [&](Mirror& m) { return tile_to("", m.shape(a), m.shape(b)); },
      [&](Mirror& m) { return matmul("", m.shape(a), m.shape(b)); },
      [&](Mirror& m) { return grouped_matmul("", m.shape(a), m.shape(b)); },
      [&](Mirror& m) {
        return reshape("", m.shape(a), m.list({2, -1, 1}));
      },
      [&](Mirror& m) {
        return cat("", {m.shape(a), m.shape(b)}, m.axis(axis));
      },
      [&](Mirror& m) {
        return stack("", {m.shape(a), m.shape(a)}, m.axis(axis));
      },
      [&](Mirror& m) { return slice("", m.shape(a), m.axis(axis), 1, 3); },
      [&](Mirror& m) { return reduce("", m.shape(a), {m.axis(axis)}); },
      [&](Mirror& m) { return gather("", m.shape(a), m.axis(axis), m.shape(b)); },
      [&](Mirror& m) { return scatter("", m.shape(a), m.axis(axis), m.shape(b), m.shape(b)); },
      [&](Mirror& m) {
        return convolution("", m.shape(a), m.shape(b), m.list(steps), m.list(padding), {}, groups);
      },
      [&](Mirror& m) {
        return transposed_convolution("", m.shape(a), m.shape(b), m.list(steps), m.list(padding),
                                      {}, groups);
      },
      [&](Mirror& m) {
        return pooling("", m.shape(a), m.list(window), m.list(steps), m.list(padding));
      },
      [&](Mirror& m) { return average_pooling("", m.shape(a), m.list(window), m.list(steps)); }};
  int passes[std::size(rules)] = {};
  for (int turn = 0; turn < 6000; ++turn) {
    const std::int64_t spatial = chance.between(1, 3);
    const bool windowed = turn % 2 == 0;
    a = chance.sizes(windowed ? spatial + chance.between(1, 2) : chance.between(0, 4));
    b = chance.sizes(windowed ? spatial + 2 : chance.between(0, 4));
    window = chance.sizes(spatial);
    steps = chance.sizes(spatial);
    padding.assign(window.size(), 0);
    padding[0] = chance.between(0, 1);
    axis = chance.between(-3, 2);
    groups = chance.between(1, 2);
    for (std::size_t rule = 0; rule < std::size(rules); ++rule) {
      Mirror usual{false}, mirror{true};
      const Result<Shape> expected = rules[rule](usual), given = rules[rule](mirror);
      ASSERT_EQ(given.ok(), expected.ok()) << outcome(given) << " against " << outcome(expected);
      if (!given.ok()) continue;
      ++passes[rule];
      const Sizes sizes(expected.value().begin(), expected.value().end());
      ASSERT_EQ(outcome(given), shape_text(mirror.list(sizes)).view()) << "rule " << rule;
      ASSERT_TRUE(given.value().is_innermost_first()) << "rule " << rule;
    }
  }
  for (const int count : passes) EXPECT_GT(count, 20);
}

TEST(InnermostFirst, ContiguousMeansThatTheFirstStrideIsSmallest) {
  const std::int64_t sizes[] = {4, 3}, dense[] = {1, 4}, transposed[] = {3, 1};
  const TensorView x("x", DType::int8, inner(sizes));
  EXPECT_EQ(outcome(same_dim_order("add", x, x.with_strides(dense))), "ok");
  EXPECT_EQ(outcome(same_dim_order("add", x, x.with_strides(transposed))),
            "add: x (4, 3) has dim order (1, 0), but x (4, 3) has (0, 1)");
}

TEST(Repeating, MessagesNameTheSizeThatDoesNotDivide) {
  EXPECT_EQ(outcome(tile_to("add", {"bias", {3}}, {"x", {2, 8}})),
            "add: cannot tile bias (3) to x (2, 8): 3 does not divide 8 at axis -1");
  EXPECT_EQ(outcome(tile_to("add", {1, 8}, {8})),
            "add: cannot tile (1, 8) to (8), which has fewer axes");
  EXPECT_EQ(outcome(tile_to("add", {-1}, {INT64_MIN})), "add: (-1) has a negative size");
  const std::int64_t keys[] = {128, 512, 8}, queries[] = {128, 7, 32};
  const Operand k("k", inner(keys)), q("q", inner(queries));
  EXPECT_EQ(outcome(grouped_matmul("kq", k, q)), "(512, 7, 32)");
  EXPECT_EQ(outcome(grouped_matmul("kq", q, k)),
            "kq: cannot multiply q (128, 7, 32) by k (128, 512, 8): batch size 32 does not divide "
            "8 at axis 2");
  EXPECT_EQ(
      outcome(grouped_matmul("kq", {0, 5, 4}, {2, 5, 4})),
      "kq: cannot multiply (0, 5, 4) by (2, 5, 4): batch size 0 does not divide 2 at axis -3");
  EXPECT_EQ(outcome(grouped_matmul("kq", {5, 4}, {4, 5})),
            "kq: cannot multiply (5, 4) by (4, 5): inner sizes 4 and 5 differ at axis -1");
}

/// Lays copies of `x` side by side along each axis until they reach the target.
Sizes laid_out(Sizes x, const Sizes& target) {
  x.insert(x.begin(), target.size() - x.size(), 1);
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    const std::int64_t one = std::exchange(x[axis], 0);
    while (one != 0 && x[axis] < target[axis]) x[axis] += one;
  }
  return x;
}

TEST(Repeating, RulesAgreeWithLayingOutCopies) {
  Chance chance;
  for (int turn = 0; turn < 4000; ++turn) {
    const Sizes x = chance.sizes(chance.between(0, 2)), target = chance.sizes(chance.between(2, 3));
    const bool fills = laid_out(x, target) == target;
    const bool both_empty = element_count(x) == 0 && element_count(target) == 0;
    ASSERT_EQ(tile_to("", x, target).ok(), fills || both_empty) << outcome(tile_to("", x, target));

    Sizes a = x, b = target, transposed = laid_out(x, target);
    const Sizes matrices = chance.sizes(4);
    a.insert(a.end(), {matrices[0], matrices[1]});
    transposed.insert(transposed.end(), {matrices[1], matrices[0]});
    b.insert(b.end(), {matrices[2], matrices[3]});
    const Result<Shape> given = grouped_matmul("", a, b), expected = matmul("", b, transposed);
    ASSERT_EQ(given.ok(), fills && expected.ok()) << outcome(given);
    if (given.ok()) {
      ASSERT_EQ(outcome(given), outcome(expected));
    }
  }
}

TEST(ReshapeInto, ShowsTheInputWhatTheOpenSizeBecameAndTheOutput) {
  const auto into = [](ShapeView sizes, ShapeView output) {
    return outcome(reshape_into("view", {"x", {2, 3, 4}}, sizes, {"out", output}));
  };
  EXPECT_EQ(into({-1, 4}, {6, 4}), "(6, 4)");
  EXPECT_EQ(into({-1, 4}, {5, 4}),
            "view: cannot reshape x (2, 3, 4) to (-1, 4), which is (6, 4), into out (5, 4): 6 and "
            "5 differ at axis 0");
  EXPECT_EQ(into({-1, 4}, {24}),
            "view: cannot reshape x (2, 3, 4) to (-1, 4), which is (6, 4), into out (24): ranks 2 "
            "and 1 differ");
  EXPECT_EQ(into({6, 4}, {6, 5}),
            "view: cannot reshape x (2, 3, 4) to (6, 4) into out (6, 5): 4 and 5 differ at axis 1");
  EXPECT_EQ(into({6, 4}, {24}),
            "view: cannot reshape x (2, 3, 4) to (6, 4) into out (24): ranks 2 and 1 differ");
  EXPECT_EQ(into({-1, 5}, {5, 5}),
            "view: cannot reshape x (2, 3, 4) to (-1, 5): 24 elements are not a multiple of 5");
}

TEST(OwnDType, IsShownAndComparedByItsName) {
  const std::int64_t sizes[] = {3, 64};
  const std::string name = "q8_0";
  const TensorView k("k", OwnDType{"q8_0", 32, 34}, sizes), v("v", OwnDType{name.c_str()}, sizes);
  const TensorView w("w", OwnDType{"q8_0\n"}, sizes);
  const TensorView half = TensorView("h", DType::float16, sizes).with_own_dtype({"f16"});
  EXPECT_EQ(outcome(same_dtype("add", k, v)), "ok");
  EXPECT_EQ(outcome(same_dtype("add", k, w)),
            "add: k q8_0(3, 64) and w q8_0\\x0a(3, 64) must have the same dtype");
  EXPECT_EQ(outcome(same_dtype("add", half, {"g", DType::float16, sizes})), "ok");
  EXPECT_EQ(outcome(has_dtype("add", half, DType::float16)), "ok");
  EXPECT_EQ(outcome(has_dtype("add", half, DType::int8)), "add: h (3, 64) must be int8, not f16");
  EXPECT_EQ(outcome(has_dtype("add", k, v.own_dtype)), "ok");
  EXPECT_EQ(outcome(has_dtype("add", half, k.own_dtype)), "add: h (3, 64) must be q8_0, not f16");
  EXPECT_EQ(outcome(has_dtype("add", {"g", DType::int8, sizes}, k.own_dtype)),
            "add: g (3, 64) must be q8_0, not int8");
}

TEST(OwnDType, IsSizedInWholeBlocks) {
  constexpr OwnDType q8_0{"q8_0", 32, 34};
  EXPECT_EQ(count_bytes("new", {"k", q8_0, {3, 64}}).value(), 204U);
  EXPECT_EQ(byte_count({"k", q8_0, {33}}), 68);
  EXPECT_EQ(byte_count({"k", q8_0, {INT64_MAX}}), std::nullopt);
  EXPECT_EQ(outcome(count_bytes("new", {"k", OwnDType{"q8_0"}, {64}})),
            "new: k q8_0(64) has an unknown dtype");
}

}  // namespace
}  // namespace plainfault
