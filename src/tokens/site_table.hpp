#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace plainfault::tokens {

/// The strings of one check, PF_TRY, rule or name. A template's instances share its format and
/// file.
struct TokenSite {
  std::optional<std::string_view> format;  ///< Nothing for PF_TRY.
  std::string_view file;
  std::string function;
  std::uint32_t line = 0;  ///< 0 for a rule or a name.
  bool ambiguous = false;  ///< Another site has the same id.
};

/// A firmware's sites by id. core/token_site.hpp describes the records.
class SiteTable {
 public:
  /// Skips a record that it cannot read, whose tokens are then unknown. Throws
  /// std::runtime_error for one that is past the limit on its size.
  explicit SiteTable(std::string_view section);
  SiteTable(const SiteTable&) = delete;
  SiteTable& operator=(const SiteTable&) = delete;

  /// The site, or null.
  const TokenSite* find(std::uint64_t id) const;

 private:
  std::set<std::string> texts_;  ///< What the sites view.
  std::map<std::uint64_t, TokenSite> sites_;
};

}  // namespace plainfault::tokens
