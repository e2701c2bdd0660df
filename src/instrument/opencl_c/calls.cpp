// Calls: the user's functions are handed objects, and built-in ones that touch memory are checked.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "instrument/opencl_c/writer.hpp"

namespace plainfault::rewriter {

/// A call's leading arguments, of which those that are needed twice are put in variables.
struct Writer::Arguments {
  std::string evaluation;
  std::vector<std::string> names;
  std::vector<std::string> objects;
};

Writer::Arguments Writer::evaluate(const Node& call, Index count) {
  // An image or a sampler cannot be put in a variable, and only the user's functions take those.
  const bool all = call.kind == Kind::builtin;
  const bool pointers = all || tree_.functions[static_cast<std::size_t>(call.value)].is_kernel;
  Arguments arguments;
  for (Index i = 0; i < count; ++i) {
    const Node& argument = child(call, i);
    const Piece piece = emit(argument);
    arguments.objects.push_back(piece.object);
    if (argument.kind == Kind::constant || argument.kind == Kind::null ||
        !(argument.is_pointer() ? pointers : all)) {
      arguments.names.push_back("(" + piece.text + ")");
    } else {
      arguments.names.push_back(fresh("argument"));
      arguments.evaluation +=
          fmt::format("__auto_type {} = ({});", arguments.names.back(), piece.text);
    }
  }
  return arguments;
}

Writer::Piece Writer::call(const Node& node) {
  const bool to_kernel = tree_.functions[static_cast<std::size_t>(node.value)].is_kernel;
  const Arguments arguments = evaluate(node, node.child_count);
  std::vector<std::string> all = arguments.names;
  all.emplace_back(to_kernel ? "pfb_->words, pfb_->tag" : "pfb_");
  for (Index i = 0; i < node.child_count; ++i) {
    const Node& argument = child(node, i);
    if (!argument.is_pointer()) continue;
    all.push_back(to_kernel ? fmt::format("{0}.size, pfb_placement({0}, {1})", arguments.objects[i],
                                          address_of(arguments.names[i], argument.type.space))
                            : arguments.objects[i]);
  }
  const std::string text = fmt::format("{}{}({})", to_kernel ? "" : "pfb_checked_",
                                       source_.tokens[node.name].text, fmt::join(all, ", "));
  if (to_kernel) add_loop("calls a kernel");
  if (to_kernel) return {fmt::format("({{ {} {}; }})", arguments.evaluation, text), ""};
  if (!node.is_pointer()) return {text, ""};
  const std::string object = temporary();
  return {fmt::format("({{ __auto_type {0}_value = {1}; {0} = pfb_->result; {0}_value; }})", object,
                      text),
          object};
}

Writer::Piece Writer::builtin(const Node& node) {
  bool takes_pointer = false;
  for (Index i = 0; i < node.child_count; ++i) takes_pointer |= child(node, i).is_pointer();
  if (takes_pointer && node.op >= Op::vector_load && node.op <= Op::second_result) {
    return {guarded_call(node), ""};
  }
  if (node.op == Op::copy || node.op == Op::strided_copy) return {group_copy(node), ""};

  std::vector<std::string> children;
  std::string object;
  for (Index i = 0; i < node.child_count; ++i) {
    const Node* argument = &child(node, i);
    while (argument->kind == Kind::cast) argument = &child(*argument, 0);
    // printf takes only literals as its strings.
    const bool stays = node.op != Op::same_pointer && argument->kind == Kind::address &&
                       child(*argument, 0).kind == Kind::literal;
    const Piece piece = stays ? Piece{original(child(node, i)), ""} : emit(child(node, i));
    children.push_back(piece.text);
    if (node.op == Op::same_pointer) object = piece.object;
  }
  if (node.op == Op::none && (takes_pointer || node.is_pointer())) {
    const std::string unknown = gap(
        node.begin, "what " + source_.tokens[node.name].text + " does with a pointer is not known");
    if (node.is_pointer()) object = unknown;
  }
  return {splice(node, children), object};
}

std::string Writer::guarded_call(const Node& node) {
  Arguments arguments = evaluate(node, node.child_count);
  const bool is_vector = node.op == Op::vector_load || node.op == Op::vector_store;
  const bool writes = node.op != Op::vector_load && node.op != Op::atomic_read;
  std::vector<std::string> checks;
  for (Index i = 0; i < node.child_count; ++i) {
    const Type& type = child(node, i).type;
    if (type.what != Type::pointer) continue;
    std::string pointer = arguments.names[i];
    if (is_vector)
      pointer += fmt::format(" + (size_t){} * {}", arguments.names[i - 1], node.extent);
    const auto count = static_cast<std::uint64_t>(is_vector ? node.value : 1);
    checks.push_back(check(node, writes, arguments.objects[i], address_of(pointer, type.space),
                           type.space, std::to_string(count * type.pointee_size)));
  }
  const auto call = [&] {
    return fmt::format("{}({})", source_.tokens[node.name].text, fmt::join(arguments.names, ", "));
  };
  const std::string passed = fmt::format("{}", fmt::join(checks, " && "));
  const std::string made = call();
  if (node.type.what == Type::none) {
    return fmt::format("({{ {} if ({}) {}; (void)0; }})", arguments.evaluation, passed, made);
  }
  const std::string result = fresh("result");
  if (node.op == Op::second_result) {
    const std::string spare =
        fmt::format("__typeof__(((void)0, *{})) {};", arguments.names.back(), result);
    arguments.names.back() = "&" + result;
    return fmt::format("({{ {} {} {} ? {} : {}; }})", arguments.evaluation, spare, passed, made,
                       call());
  }
  // A loop that retries its exchange until it succeeds must end.
  return fmt::format("({{ {0} __typeof__({1}) {2} = {3}; if ({4}) {2} = {1}; {2}; }})",
                     arguments.evaluation, made, result, node.op == Op::atomic_exchange_if ? 1 : 0,
                     passed);
}

// Every work-item must still reach the call. If the copy is bad, the group's first work-item moves
// the elements that are in bounds, and the call copies none.
std::string Writer::group_copy(const Node& node) {
  add_loop("makes an async copy");
  const Index event = node.child_count - 1;
  Arguments arguments = evaluate(node, event);
  const Type& to = child(node, 0).type;
  const Type& from = child(node, 1).type;
  const std::string stride = node.op == Op::copy ? "1" : "(size_t)" + arguments.names[3];
  const std::string name = fresh("copy");
  const auto whole = [&](Index i, const char* side) {
    const Space space = child(node, i).type.space;
    return check(node, i == 0, arguments.objects[i], address_of(arguments.names[i], space), space,
                 name + side);
  };
  const std::string write_check = whole(0, "_written");
  const std::string read_check = whole(1, "_read");
  const std::string guard = fmt::format(
      "size_t {n} = {count};"
      "const ulong {n}_written = pfb_span({n}, {to_stride}, {size});"
      "const ulong {n}_read = pfb_span({n}, {from_stride}, {size});"
      "if ({n} != 0 && !(pfb_inside({to_object}, {to_address}, {n}_written) &&"
      "                  pfb_inside({from_object}, {from_address}, {n}_read))) {{"
      "  if (pfb_leads_group()) {{"
      "    {write_check}; {read_check};"
      "    for (size_t {n}_i = 0; {n}_i < {n} && {n}_i < (1 << 24); ++{n}_i) {{"
      "      const size_t {n}_to = {n}_i * {to_stride}, {n}_from = {n}_i * {from_stride};"
      "      if (!pfb_inside({to_object}, {to_address} + {n}_to * {size}, {size})) continue;"
      "      {to}[{n}_to] = 0;"
      "      if (pfb_inside({from_object}, {from_address} + {n}_from * {size}, {size}))"
      "        {to}[{n}_to] = {from}[{n}_from];"
      "    }}"
      "  }}"
      "  {n} = 0;"
      "}}",
      fmt::arg("n", name), fmt::arg("count", arguments.names[2]), fmt::arg("size", to.pointee_size),
      fmt::arg("to", arguments.names[0]), fmt::arg("from", arguments.names[1]),
      fmt::arg("to_stride", to.space == Space::local ? "1" : stride),
      fmt::arg("from_stride", from.space == Space::local ? "1" : stride),
      fmt::arg("to_object", arguments.objects[0]), fmt::arg("from_object", arguments.objects[1]),
      fmt::arg("to_address", address_of(arguments.names[0], to.space)),
      fmt::arg("from_address", address_of(arguments.names[1], from.space)),
      fmt::arg("write_check", write_check), fmt::arg("read_check", read_check));
  arguments.names[2] = name;
  return fmt::format("({{ {} {} {}({}, {}); }})", arguments.evaluation, guard,
                     source_.tokens[node.name].text, fmt::join(arguments.names, ", "),
                     emit(child(node, event)).text);
}

}  // namespace plainfault::rewriter
