// Which accesses and asserts of a kernel are checked, and against what.
#pragma once

#include "instrument/ptx/checks.hpp"
#include "instrument/ptx/provenance.hpp"
#include "instrument/ptx/twin.hpp"

namespace plainfault::ptx {

/// A call that fails an assert. A compiler may have merged several into it.
struct Assertion {
  struct Message {
    std::string_view variable;  ///< Empty if it is not known.
    std::uint32_t site;
  };

  std::string_view message;  ///< These two are operands.
  std::string_view line = "0";
  std::vector<Message> messages;
};

class Plan {
 public:
  /// Adds the sites, pointers, bounds and gaps to `twin`. Throws Refusal.
  Plan(const Module& module, const std::vector<Variable>& parameters, const Body& body, Twin& twin);

  /// The bound for `span` bytes of a pointer, unless the parameters have no room for another.
  std::optional<std::uint32_t> bound(std::uint32_t pointer, std::uint32_t span);

  [[nodiscard]] std::vector<std::string_view> shared_variables() const;

  // By the statement's index.
  std::map<std::size_t, std::vector<Checked>> accesses;
  std::map<std::size_t, Assertion> assertions;

 private:
  void add_access(std::size_t index, const Access& access);
  bool bind_global(Checked& checked, const Origin& origin);
  bool bind_shared(Checked& checked, const Origin& origin);
  void add_assertion(std::size_t index);
  [[nodiscard]] std::vector<Twin::Word> words_in(const Roots& roots) const;
  [[nodiscard]] std::vector<std::string_view> constants_in(std::string_view operand) const;
  [[nodiscard]] std::string string_in(std::string_view variable) const;
  [[nodiscard]] rewriter::Line line_of(const Statement& statement) const;
  std::uint32_t site_for(Twin::Site site);

  const Module& module_;
  const std::vector<Variable>& parameters_;
  const Body& body_;
  Twin& twin_;
  Provenance provenance_;
  std::size_t most_bounds_ = 0;
  std::map<Twin::Pointer, std::uint32_t> pointers_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> bounds_;
  std::map<std::tuple<std::string, unsigned, bool, std::uint32_t, std::optional<std::uint32_t>,
                      std::string>,
           std::uint32_t>
      sites_;
};

}  // namespace plainfault::ptx
