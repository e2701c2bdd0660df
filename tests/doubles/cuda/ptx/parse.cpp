#include <cstring>
#include <map>
#include <optional>

#include "doubles/cuda/ptx/module.hpp"
#include "doubles/cuda/ptx/tokens.hpp"

namespace cuda_double::ptx {
namespace {

/// The registers that `.reg .b32 %r<9>` declares.
struct Range {
  std::size_t first, count;
  int bits;
};

/// An operand that names a label, which may come later.
struct Jump {
  std::string_view label;
  std::size_t instruction, operand;
};

struct Scope {
  std::map<std::string_view, Operand> names;
  std::map<std::string_view, Range> ranges;
  std::map<std::string_view, std::size_t> labels;
  std::vector<Jump> jumps;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text), scopes_(1) {}

  Module module() {
    while (!tokens_.peek().empty()) {
      const std::string_view word = tokens_.peek();
      if (among(word, {".version", ".target", ".address_size", ".file"})) {
        tokens_.skip_line();
      } else if (word == ".section") {
        tokens_.skip_past("}");
      } else if (word == ".pragma") {
        tokens_.skip_past(";");
      } else if (among(word, {".visible", ".extern", ".weak", ".common"})) {
        tokens_.take();
      } else if (word == ".entry" || word == ".func") {
        function();
      } else {
        declaration();
      }
    }
    return std::move(module_);
  }

 private:
  Operand constant() {
    const bool minus = tokens_.accept("-");
    const std::string text(tokens_.take());
    if (!is_digit(text[0])) tokens_.fail("expected a number before " + text);
    const int prefix = text.size() > 2 && text[0] == '0' ? std::tolower(text[1]) : 0;
    Operand made = {Operand::integer};
    if (prefix == 'f' || prefix == 'd') {
      made = {prefix == 'f' ? Operand::single : Operand::real, 0,
              std::stoull(text.substr(2), nullptr, 16)};
    } else if (text.find('.') != std::string::npos) {
      const double real = std::stod(text);
      made.kind = Operand::real;
      std::memcpy(&made.value, &real, sizeof real);
    } else {
      made.value =
          prefix == 'b' ? std::stoull(text.substr(2), nullptr, 2) : std::stoull(text, nullptr, 0);
    }
    if (minus && made.kind == Operand::integer) made.value = -made.value;
    if (minus && made.kind != Operand::integer) {
      made.value ^= Bits{1} << (made.kind == Operand::single ? 31 : 63);
    }
    return made;
  }

  std::optional<Operand> look_up(std::string_view name) const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->names.find(name); found != scope->names.end()) {
        return found->second;
      }
      for (std::size_t stem = name.size() - 1; stem > 0 && is_digit(name[stem]); --stem) {
        const auto found = scope->ranges.find(name.substr(0, stem));
        if (found == scope->ranges.end()) continue;
        const auto [first, count, bits] = found->second;
        const std::size_t number = std::stoull(std::string(name.substr(stem)));
        if (number < count) return Operand{Operand::reg, first + number, 0, bits};
      }
    }
    if (name == "_") return Operand{};
    if (name == "WARP_SZ") return Operand{Operand::integer, 0, 32};
    const int special = special_named(name);
    if (special < 0) return std::nullopt;
    return Operand{Operand::special, static_cast<std::size_t>(special)};
  }

  Operand list(std::string_view closer) {
    Operand made = {Operand::list};
    while (!tokens_.accept(closer)) {
      if (!made.items.empty()) tokens_.expect(",");
      made.items.push_back(operand());
    }
    return made;
  }

  Operand named() {
    const std::string_view name = tokens_.take();
    if (name == "generic" && tokens_.accept("(")) return list(")")[0];
    const std::optional<Operand> found = look_up(name);
    if (!found) tokens_.fail(std::string(name) + " is not declared");
    return *found;
  }

  Operand operand() {
    if (tokens_.accept("{")) return list("}");
    if (tokens_.accept("(")) return list(")");
    if (tokens_.accept("[")) return list("]")[0];
    const bool negated = tokens_.accept("!");
    const std::string_view next = tokens_.peek();
    Operand made = next.empty() || next == "-" || is_digit(next[0]) ? constant() : named();
    made.negated = negated;
    while (tokens_.accept("+") || tokens_.peek() == "-") made.value += constant().value;
    if (!tokens_.accept("|")) return made;
    Operand pair = {Operand::list};
    pair.items = {made, operand()};
    return pair;
  }

  /// Reads the directives that come between a state space and a name.
  Variable attributes() {
    Variable variable;
    std::size_t count = 1;
    bool of_pointee = false;
    while (tokens_.peek().substr(0, 1) == ".") {
      const std::string_view word = tokens_.take().substr(1);
      if (word == "align") {
        const Bits alignment = constant().value;
        if (!of_pointee) variable.alignment = alignment;
      } else if (word == "attribute") {
        tokens_.skip_past(")");
      } else if (word == "v2" || word == "v4") {
        count = word == "v2" ? 2 : 4;
      } else if (word == "ptr") {
        of_pointee = true;
      } else if (type_named(word).bits != 0) {
        variable.type = type_named(word);
      } else if (!of_pointee) {
        tokens_.fail("cannot declare a ." + std::string(word));
      }
    }
    if (variable.type.bits == 0) tokens_.fail("a declaration has no type");
    variable.bytes = count * static_cast<std::size_t>(variable.type.bytes());
    variable.alignment = std::max(variable.alignment, variable.bytes);
    return variable;
  }

  void add_initial(Variable& variable, Operand given) {
    for (const Operand& item : given.items) add_initial(variable, item);
    if (given.kind == Operand::list) return;
    convert_constant(given, variable.type);
    variable.initial.push_back(std::move(given));
  }

  Operand in_memory(std::string_view space, Variable variable, bool of_kernel) {
    while (tokens_.accept("[")) {
      variable.bytes *= tokens_.peek() == "]" ? 0 : constant().value;
      tokens_.expect("]");
    }
    if (space == ".param" || space == ".local") {
      std::size_t& used = of_kernel ? function_.parameter_bytes : function_.frame_bytes;
      const Bits offset = aligned(used, variable.alignment);
      used = offset + variable.bytes;
      const int bits = static_cast<int>(variable.bytes * 8);
      if (of_kernel)
        return {Operand::integer, 0, kernel_parameters + offset, bits, false, Space::param};
      return {Operand::in_frame, 0, offset, bits, false, Space::local};
    }
    if (tokens_.accept("=")) add_initial(variable, operand());
    variable.bytes = std::max(variable.bytes, variable.initial.size() * variable.type.bytes());
    variable.space = space == ".shared" ? Space::shared : Space::global;
    module_.variables.push_back(variable);
    return {Operand::variable, module_.variables.size() - 1, 0, 64, false, variable.space};
  }

  Operand declare(std::string_view space, Variable variable, bool of_kernel = false) {
    if (!among(space, {".reg", ".param", ".local", ".shared", ".global", ".const"})) {
      tokens_.fail(std::string(space) + " is not known");
    }
    const std::string_view name = tokens_.take();
    variable.name = name;
    const int bits = variable.type.bits * variable.type.lanes;
    Operand made;
    bool is_new = true;
    if (tokens_.accept("<")) {
      const Range range = {function_.registers, constant().value, bits};
      tokens_.expect(">");
      function_.registers += range.count;
      is_new = scopes_.back().ranges.emplace(name, range).second;
    } else {
      made = space == ".reg" ? Operand{Operand::reg, function_.registers++, 0, bits}
                             : in_memory(space, std::move(variable), of_kernel);
      is_new = scopes_.back().names.insert_or_assign(name, made).second || scopes_.size() == 1;
    }
    if (!is_new && name != "_") tokens_.fail(std::string(name) + " is declared twice");
    return made;
  }

  void declaration() {
    const std::string_view space = tokens_.take();
    const Variable variable = attributes();
    do {
      declare(space, variable);
    } while (tokens_.accept(","));
    tokens_.expect(";");
  }

  std::vector<Operand> formals() {
    std::vector<Operand> declared;
    if (!tokens_.accept("(")) return declared;
    while (!tokens_.accept(")")) {
      if (!declared.empty()) tokens_.expect(",");
      const std::string_view space = tokens_.take();
      declared.push_back(declare(space, attributes(), function_.is_kernel));
    }
    return declared;
  }

  void instruction(std::string_view name, Operand guard, int line) {
    Instruction made;
    made.name = name;
    made.line = line;
    made.guard = std::move(guard);
    const std::string_view opcode = name.substr(0, name.find('.'));
    while (!tokens_.accept(";")) {
      if (!made.operands.empty()) tokens_.expect(",");
      const bool last_of_call =
          opcode == "call" && made.operands.size() > 1 && tokens_.peek() != "(";
      if (opcode == "bra" || name == ".branchtargets" || last_of_call ||
          (opcode == "brx" && !made.operands.empty())) {
        scopes_.back().jumps.push_back(
            {tokens_.take(), function_.code.size(), made.operands.size()});
        made.operands.push_back({Operand::label});
      } else {
        made.operands.push_back(operand());
      }
    }
    decode(made);
    function_.code.push_back(std::move(made));
  }

  void statement() {
    const std::string_view next = tokens_.peek();
    const int line = tokens_.line();
    if (next == "{") {
      block();
    } else if (next == ".loc") {
      tokens_.skip_line();
    } else if (among(next, {";", ".pragma", ".callprototype", ".calltargets"})) {
      tokens_.skip_past(";");
    } else if (next.substr(0, 1) == "." && next != ".branchtargets") {
      declaration();
    } else {
      const Operand guard = tokens_.accept("@") ? operand() : Operand{};
      const std::string_view name = tokens_.take();
      if (!tokens_.accept(":")) {
        instruction(name, guard, line);
      } else if (!scopes_.back().labels.emplace(name, function_.code.size()).second) {
        tokens_.fail(std::string(name) + " is declared twice");
      }
    }
  }

  void block() {
    tokens_.expect("{");
    scopes_.emplace_back();
    while (!tokens_.accept("}")) statement();
    const Scope closed = std::move(scopes_.back());
    scopes_.pop_back();
    for (const Jump& jump : closed.jumps) {
      if (const auto found = closed.labels.find(jump.label); found != closed.labels.end()) {
        function_.code[jump.instruction].operands[jump.operand].index = found->second;
      } else {
        scopes_.back().jumps.push_back(jump);
      }
    }
  }

  void tuning() {
    while (tokens_.peek() != "{" && tokens_.peek() != ";") {
      const std::string_view word = tokens_.take();
      if (word == ".pragma") tokens_.skip_past(";");
      if (word != ".maxntid" && word != ".reqntid") continue;
      function_.most_threads = constant().value;
      while (tokens_.accept(",")) function_.most_threads *= constant().value;
    }
  }

  void function() {
    function_ = {};
    function_.is_kernel = tokens_.take() == ".entry";
    scopes_.emplace_back();
    function_.results = formals();
    const std::string_view name = tokens_.take();
    function_.name = name;
    const auto [known, is_new] =
        scopes_.front().names.emplace(name, Operand{Operand::function, module_.functions.size()});
    const std::size_t index = known->second.index;
    if (is_new) module_.functions.emplace_back();
    function_.parameters = formals();
    tuning();
    function_.is_defined = !tokens_.accept(";");
    if (function_.is_defined) {
      block();
      Instruction& last = function_.code.emplace_back();
      last.name = "ret";
      decode(last);
    }
    for (const Jump& jump : scopes_.back().jumps) {
      tokens_.fail(std::string(jump.label) + " is not a label");
    }
    scopes_.pop_back();
    Function& kept = module_.functions.at(index);
    if (kept.is_defined && function_.is_defined) tokens_.fail(kept.name + " is defined twice");
    if (!kept.is_defined) kept = std::move(function_);
  }

  Tokens tokens_;
  std::vector<Scope> scopes_;
  Module module_;
  Function function_;
};

}  // namespace

Module parse(std::string_view text) { return Parser(text).module(); }

}  // namespace cuda_double::ptx
