#include "instrument/ptx/accesses.hpp"

#include <algorithm>
#include <set>

#include "instrument/ptx/words.hpp"

namespace plainfault::ptx {
namespace {

using Space = Access::Space;

bool is_any(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::optional<Space> space_of(const Statement& statement) {
  if (statement.has("global")) return Space::global;
  if (statement.has("shared") || statement.has("shared::cta")) return Space::shared;
  for (const char* other : {".param", ".local", ".const", ".shared::cluster"}) {
    if (statement.opcode.find(other) != std::string_view::npos) return std::nullopt;
  }
  return Space::generic;
}

Access access_at(const Statement& statement, std::size_t operand, Space space,
                 std::uint32_t bytes) {
  Access access{space, operand, std::nullopt, bytes};
  if (operand < statement.operands.size() && bytes != 0)
    access.location = Location::in(statement.operands[operand]);
  return access;
}

std::vector<Access> accesses_of_copy(const Statement& statement) {
  const auto& operands = statement.operands;
  const auto size = [&](std::size_t index) {
    const auto given = index < operands.size() ? integer_in(operands[index]) : std::nullopt;
    return given && *given > 0 && *given <= 16 ? static_cast<std::uint32_t>(*given) : 0;
  };
  Access to = access_at(statement, 0, Space::shared, size(2));
  to.writes = true;
  Access from = access_at(statement, 1, Space::global, size(2));
  if (operands.size() < (statement.has("L2::cache_hint") ? 5U : 4U)) return {from, to};
  if (!integer_in(operands[3])) {
    from.size_register = operands[3];
  } else if ((from.bytes = size(3)) == 0) {
    return {to};
  }
  return {from, to};
}

/// A loop that reads what another thread may have changed could be waiting for it. One that only
/// tries a compare-exchange again cannot be told from a lock. `zeros` are registers that hold 0.
bool may_poll(const Statement& statement, const std::set<std::string_view>& zeros) {
  if (statement.name == "ld") {
    return statement.has("volatile") || statement.has("acquire") || statement.has("relaxed") ||
           statement.has("cg") || statement.has("cv");
  }
  if (statement.name == "atom") {
    return !statement.has("add") || statement.has("acquire") || statement.operands.size() < 3 ||
           integer_in(statement.operands[2]) == 0 || zeros.count(statement.operands[2]) != 0;
  }
  // A plain load is made again after a fence.
  return is_any(statement.name, {"membar", "nanosleep"}) ||
         (statement.name == "fence" && !statement.has("proxy"));
}

}  // namespace

std::vector<Access> accesses_of(const Statement& statement) {
  const std::string_view name = statement.name;
  if (name == "cp" && (statement.has("ca") || statement.has("cg")))
    return accesses_of_copy(statement);
  // A tensor's map is checked on the host.
  const bool is_bulk = name == "cp" && statement.has("bulk") && statement.has("global") &&
                       !statement.has("tensor") && !statement.has("prefetch");
  const bool is_matrix = name == "wmma" && (statement.has("load") || statement.has("store"));
  if (is_bulk || name == "multimem" || (is_matrix && space_of(statement) != Space::shared))
    return {Access()};
  if (is_matrix || is_any(name, {"ldmatrix", "stmatrix"})) return {{Space::shared, 0, {}}};

  if (!is_any(name, {"ld", "ldu", "st", "atom", "red"})) return {};
  // It may be in another block's memory.
  if (statement.has("shared::cluster")) return {{Space::shared, 0, {}, statement.type_bytes()}};
  const std::optional<Space> space = space_of(statement);
  if (!space) return {};
  std::uint32_t bytes = statement.type_bytes();
  bytes *= statement.has("v2") ? 2 : (statement.has("v4") ? 4 : (statement.has("v8") ? 8 : 1));
  if (statement.has("async") || statement.has("bulk")) bytes = 0;
  const bool gives_value = name != "st" && name != "red";
  Access access = access_at(statement, gives_value ? 1 : 0, *space, bytes);
  access.gives_value = gives_value;
  access.writes = !starts_with(name, "ld");
  return {access};
}

bool can_be_copied(const Statement& statement) {
  if (statement.kind != Statement::Kind::instruction) return false;
  if (statement.name == "cp") return statement.has("ca") || statement.has("cg");
  // The assembler may fuse these, and a second copy of one would change what it chooses.
  if (is_any(statement.name, {"add", "sub", "mul"}) &&
      statement.opcode.find('f') != std::string_view::npos)
    return false;
  return is_any(statement.name,
                {"ld",  "ldu", "st",  "atom", "red",  "mov",  "add",  "sub",  "mul",
                 "mad", "fma", "neg", "abs",  "min",  "max",  "and",  "or",   "xor",
                 "not", "shl", "shr", "cvt",  "cvta", "setp", "selp", "prmt", "bfe"});
}

void Hazards::add(const Body& body, bool is_function) {
  std::unordered_map<std::string_view, std::size_t> labels;
  std::set<std::string_view> zeros;
  std::size_t last_poll = 0;  // These two count from 1.
  std::size_t last_call = 0;
  for (std::size_t index = 0; index < body.statements.size(); ++index) {
    const Statement& statement = body.statements[index];
    const std::string_view name = statement.name;
    if (statement.kind == Statement::Kind::label) labels[statement.text] = index;
    if (name == "mov" && statement.operands.size() == 2 && integer_in(statement.operands[1]) == 0)
      zeros.insert(statement.operands[0]);
    if (may_poll(statement, zeros)) last_poll = index + 1;
    if (name == "call") last_call = index + 1;
    // What a function is given to add cannot be seen from here.
    polls_in_function_ |= is_function && (last_poll != 0 || name == "atom");
    if (const auto top = name == "bra" && !statement.operands.empty()
                             ? labels.find(statement.operands[0])
                             : labels.end();
        top != labels.end()) {
      has_loop = true;
      may_spin |= top->second < last_poll;
      calls_in_loop_ |= top->second < last_call;
    }
    may_spin |= calls_in_loop_ && polls_in_function_;
    const bool is_counted = is_any(name, {"bar", "barrier"}) && !statement.has("warp") &&
                            (statement.has("arrive") || statement.has("cluster") ||
                             statement.operands.size() > (statement.has("red") ? 3U : 1U));
    needs_all_threads |= is_counted || is_any(name, {"mbarrier", "mma", "wmma", "wgmma", "tcgen05",
                                                     "ldmatrix", "stmatrix", "movmatrix", "mapa"});
  }
}

}  // namespace plainfault::ptx
