#include "instrument/opencl_c/linkage.hpp"

#include <algorithm>

namespace plainfault::rewriter {

bool has_local_variables(const Tree& tree) {
  return std::any_of(tree.nodes.begin(), tree.nodes.end(), [](const Node& node) {
    return node.kind == Kind::variable && node.space == Space::local;
  });
}

std::vector<bool> reachable_functions(const Tree& tree) {
  std::vector<bool> reached(tree.functions.size());
  std::vector<const Node*> unvisited;
  const auto reach = [&](std::size_t function) {
    if (!reached[function]) unvisited.push_back(&tree.nodes[tree.functions[function].body]);
    reached[function] = true;
  };
  for (std::size_t i = 0; i < tree.functions.size(); ++i) {
    if (tree.functions[i].is_kernel) reach(i);
  }
  while (!unvisited.empty()) {
    const Node& node = *unvisited.back();
    unvisited.pop_back();
    if (node.kind == Kind::call) reach(static_cast<std::size_t>(node.value));
    for (Index i = 0; i < node.child_count; ++i) unvisited.push_back(&tree.child(node, i));
  }
  return reached;
}

void make_callable(Source& source, Index begin, Index end, bool may_be_static) {
  const auto first = source.tokens.begin() + begin;
  const auto last = source.tokens.begin() + end;
  const auto is_static = [](const Token& token) { return token.text == "static"; };
  if (may_be_static && std::any_of(first, last, is_static)) return;
  std::for_each(first, last, [&](Token& token) {
    if (is_static(token) || token.text == "inline" || token.text == "__inline" ||
        token.text == "__inline__") {
      token.text.clear();
    }
  });
}

}  // namespace plainfault::rewriter
