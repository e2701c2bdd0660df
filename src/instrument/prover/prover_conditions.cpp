// What a condition tells the prover of the variables in it.
#include "instrument/prover/prover_state.hpp"

namespace plainfault::rewriter {
namespace {

Op negation(Op op) {
  switch (op) {
    case Op::less:
      return Op::greater_equal;
    case Op::less_equal:
      return Op::greater;
    case Op::greater:
      return Op::less_equal;
    case Op::greater_equal:
      return Op::less;
    case Op::equal:
      return Op::unequal;
    default:
      return Op::equal;
  }
}

}  // namespace

// Leaves the state in which the condition holds, and gives the one in which it does not.
State Prover::split(const Node& condition) {
  if (!goes_on()) return {};
  work_left_ -= static_cast<std::int64_t>(state_.slots.size() / 4);
  if (condition.type.what != Type::integer || condition.kind == Kind::call ||
      condition.kind == Kind::builtin) {
    evaluate(condition);
    return state_;
  }
  if (condition.op == Op::not_) {
    State otherwise = split(child(condition, 0));
    return std::exchange(state_, std::move(otherwise));
  }
  if (condition.op == Op::both) {
    State otherwise = split(child(condition, 0));
    otherwise.absorb(split(child(condition, 1)));
    return otherwise;
  }
  if (condition.op == Op::either) {
    State otherwise = split(child(condition, 0));
    const State holds = std::exchange(state_, std::move(otherwise));
    otherwise = split(child(condition, 1));
    state_.absorb(holds);
    return otherwise;
  }
  return compare(condition);
}

State Prover::compare(const Node& condition) {
  static const Node zero = [] {
    Node node;
    node.kind = Kind::constant;
    node.type = {4, 0, Type::integer};
    return node;
  }();
  const bool compares = condition.op >= Op::less && condition.op <= Op::unequal;
  const Node& left = compares ? child(condition, 0) : condition;
  const Node& right = compares ? child(condition, 1) : zero;
  const std::uint64_t writes = writes_;
  const Abstract a = evaluate(left);
  const Abstract b = evaluate(right);
  State otherwise = state_;
  if (!a || !b || left.is_pointer() || writes != writes_) return otherwise;
  const Op op = compares ? condition.op : Op::unequal;
  assume(op, left, a->range, right, b->range);
  std::swap(state_, otherwise);
  assume(negation(op), left, a->range, right, b->range);
  return std::exchange(state_, std::move(otherwise));
}

void Prover::assume(Op op, const Node& left, const Range& a, const Node& right, const Range& b) {
  if (op == Op::greater) return assume(Op::less, right, b, left, a);
  if (op == Op::greater_equal) return assume(Op::less_equal, right, b, left, a);
  if (op == Op::unequal) {
    if (b.step != 0) return;
    narrow(left, a, a.low + (a.low == b.low ? 1 : 0), a.high - (a.high == b.low ? 1 : 0));
  } else if (op == Op::equal) {
    narrow(left, a, b.low, b.high);
    narrow(right, b, a.low, a.high);
  } else {
    const Wide gap = op == Op::less ? 1 : 0;
    narrow(left, a, a.low, b.high - gap);
    narrow(right, b, a.low + gap, b.high);
  }
}

// `node`, which changes no variable and was found to be in `range`, lies from `low` to `high`.
void Prover::narrow(const Node& node, const Range& range, Wide low, Wide high) {
  if (!clip(range, low, high)) state_ = {};
  if (!state_.reached) return;
  const auto operand = [&](Index i) {
    return child(node, i).type.what == Type::integer ? evaluate(child(node, i)) : Abstract();
  };
  if (node.kind == Kind::load && tree_.is_register(child(node, 0))) {
    const Abstract now = evaluate(node);
    const auto part = now ? clip(now->range, low, high) : std::nullopt;
    const Variable& variable = tree_.variable(child(node, 0));
    if (part) state_.slots[variable.slot] = {number(*part), &variable.type};
  } else if (node.kind == Kind::cast) {
    const Abstract inner = operand(0);
    if (inner && inner->range.is_within(Range::whole(node.type))) {
      narrow(child(node, 0), inner->range, low, high);
    }
  } else if (node.kind == Kind::binary && (node.op == Op::add || node.op == Op::subtract)) {
    const Abstract a = operand(0);
    const Abstract b = operand(1);
    const auto exact = a && b ? apply(node.op, a->range, b->range, node.type) : std::nullopt;
    if (!a || !b || !exact || !exact->is_within(Range::whole(node.type))) return;
    if (node.op == Op::subtract) {
      return narrow(child(node, 0), a->range, low + b->range.low, high + b->range.high);
    }
    narrow(child(node, 0), a->range, low - b->range.high, high - b->range.low);
    narrow(child(node, 1), b->range, low - a->range.high, high - a->range.low);
  }
}

}  // namespace plainfault::rewriter
