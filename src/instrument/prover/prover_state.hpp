// Runs a kernel over ranges of values, and fails if an access could be out of bounds.
#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "instrument/prover/prover.hpp"
#include "instrument/prover/range.hpp"

namespace plainfault::rewriter {

/// An integer, or a pointer as its offset in an object of at least `room` bytes.
struct Known {
  Range range;
  std::uint64_t room = 0;

  bool operator==(const Known& other) const { return range == other.range && room == other.room; }
};

/// Empty for anything else, and for a pointer that could point anywhere.
using Abstract = std::optional<Known>;

inline Abstract number(const Range& range) { return Known{range, 0}; }

inline Abstract join(const Abstract& a, const Abstract& b) {
  if (!a || !b) return {};
  return Known{join(a->range, b->range), std::min(a->room, b->room)};
}

/// What is known at one point of a function.
struct State {
  struct Slot {
    Abstract value;
    const Type* type = nullptr;

    bool operator==(const Slot& other) const { return value == other.value; }
  };

  bool reached = false;
  std::vector<Slot> slots;

  /// Makes this cover `other` too.
  void absorb(const State& other, bool widening = false) {
    if (!other.reached) return;
    if (!reached) *this = other;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const Abstract before = slots[i].value;
      Abstract& value = slots[i].value;
      value = join(before, other.slots[i].value);
      if (widening && before && value)
        value->range = widen(before->range, value->range, *slots[i].type);
    }
  }
};

/// By variable, an initializer that would give the same value wherever the variable is read.
using Formulas = std::map<std::int64_t, const Node*>;

class Prover {
 public:
  Prover(const Tree& tree, const LaunchBounds& launch, Formulas formulas)
      : tree_(tree), launch_(launch), formulas_(std::move(formulas)) {}

  bool run(const Function& kernel);

 private:
  /// Where the jumps in the current function lead.
  struct Exits {
    State breaks;
    State continues;
    std::optional<Abstract> result;
  };

  const Node& child(const Node& node, Index i) const { return tree_.child(node, i); }

  // prover.cpp: statements.
  bool goes_on();
  Abstract enter(const Function& function, const std::vector<Abstract>& arguments);
  void set(const Variable& variable, const Abstract& value);
  void execute(const Node& node);
  Abstract either_arm(const Node& node);
  void loop(const Node& node);
  void choose(const Node& node);

  // prover_conditions.cpp
  State split(const Node& condition);
  State compare(const Node& condition);
  void assume(Op op, const Node& left, const Range& a, const Node& right, const Range& b);
  void narrow(const Node& node, const Range& range, Wide low, Wide high);

  // prover_values.cpp
  void touch(const Abstract& at, Wide bytes);
  Abstract evaluate(const Node& node);
  Abstract locate(const Node& place);
  Abstract read(const Node& place);
  Abstract write(const Node& node);
  Abstract value_of(const Node& node);
  Abstract operands(const Node& node);
  Abstract binary(const Node& node);
  Abstract call(const Node& node);
  void pass_pointer(const Node& call, Index i, const std::vector<Abstract>& arguments);
  Abstract work_item(Op op, const Abstract& dimension) const;

  const Tree& tree_;
  const LaunchBounds& launch_;
  Formulas formulas_;
  State state_;
  Exits exits_;
  /// How many times a variable has been set, which tells whether an expression set any.
  std::uint64_t writes_ = 0;
  std::int64_t work_left_ = 200000;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace plainfault::rewriter
