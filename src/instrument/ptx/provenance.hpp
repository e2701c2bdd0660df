// Which of a kernel's parameters and variables each register's value comes from.
#pragma once

#include <bitset>

#include "instrument/ptx/body.hpp"

namespace plainfault::ptx {

/// Where an address can begin.
struct Root {
  enum class Kind : std::uint8_t {
    word,      ///< 64 bits of the parameters, which may or may not be a pointer.
    shared,    ///< A variable in shared memory.
    constant,  ///< One that the compiler made, such as a string.
    other,     ///< Local memory, or the parameters themselves.
  };

  Kind kind = Kind::other;
  std::string_view name;
  std::uint32_t parameter = 0;           ///< For a word,
  std::uint32_t byte = 0;                ///< and where in that.
  std::optional<std::uint64_t> bytes{};  ///< For a variable.
};

/// By their places among the roots.
using Roots = std::bitset<256>;

struct Origin {
  Roots may;                  ///< Are added into the value on some path.
  Roots must;                 ///< On every path.
  Roots minus;                ///< Are taken from it, which leaves a distance and no pointer.
  bool adds_unknown = false;  ///< 64 bits that could not be followed may be added into it.
  bool may_go_back = false;   ///< It is worked out with a subtraction or a negative constant.
};

class Provenance {
 public:
  /// Throws Refusal.
  Provenance(const Module& module, const std::vector<Variable>& parameters, const Body& body);

  /// Of a register or a symbol. It has no roots if it was loaded from memory, or computed.
  [[nodiscard]] Origin of(std::string_view name) const;

  [[nodiscard]] const std::vector<Root>& roots() const { return roots_; }
  [[nodiscard]] Roots all_of(Root::Kind kind) const { return by_kind_[static_cast<int>(kind)]; }

 private:
  Origin add_root(const Root& root);
  void add_symbols(const Module& module, const std::vector<Variable>& parameters);
  std::optional<Location> in_parameters(const Statement& load) const;
  Origin word_loaded(const Statement& load, std::size_t element);
  [[nodiscard]] Origin operand(const Statement& statement, std::size_t index) const;
  [[nodiscard]] bool goes_back(const Statement& statement) const;
  [[nodiscard]] Origin computed(const Statement& statement) const;

  const Body& body_;
  std::vector<Root> roots_;
  Roots by_kind_[4];
  std::unordered_map<std::string_view, std::uint32_t> parameters_;
  /// The registers that hold a parameter's own address, or something else too if it is empty.
  std::unordered_map<std::string_view, std::optional<Location>> aliases_;
  bool is_alias_reset_ = false;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Origin> words_;
  std::unordered_map<std::string_view, Origin> values_;
};

}  // namespace plainfault::ptx
