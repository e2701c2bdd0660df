#include "tokens/site_table.hpp"

#include <algorithm>
#include <charconv>
#include <plainfault/core/token_site.hpp>
#include <sstream>
#include <stdexcept>
#include <tuple>

namespace plainfault::tokens {
namespace {

constexpr std::size_t max_record_bytes = 16 << 10;

bool take(std::string_view& text, std::string_view start) {
  if (text.substr(0, start.size()) != start) return false;
  text.remove_prefix(start.size());
  return true;
}

std::uint32_t take_number(std::string_view& text, int base, std::size_t most_digits) {
  std::uint32_t number = 0;
  const char* end = text.data() + std::min(most_digits, text.size());
  text.remove_prefix(std::from_chars(text.data(), end, number, base).ptr - text.data());
  return number;
}

std::string utf8(std::uint32_t code) {
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes(1, static_cast<char>((tail == 0 ? 0 : 0xFF80 >> tail) | code >> 6 * tail));
  for (int byte = tail - 1; byte >= 0; --byte) {
    bytes += static_cast<char>(0x80 | (code >> 6 * byte & 0x3F));
  }
  return bytes;
}

/// Takes what follows a backslash in a C++ string literal.
std::string take_escape(std::string_view& text) {
  if (text.empty()) return "";
  if (take(text, "u")) return utf8(take_number(text, 16, 4));
  if (take(text, "U")) return utf8(take_number(text, 16, 8));
  if (take(text, "x")) return {static_cast<char>(take_number(text, 16, text.size()))};
  if (text[0] >= '0' && text[0] <= '7') return {static_cast<char>(take_number(text, 8, 3))};
  const char letter = text[0];
  text.remove_prefix(1);
  const std::size_t control = std::string_view("abtnvfr").find(letter);
  return {control != std::string_view::npos ? static_cast<char>('\a' + control) : letter};
}

/// Takes a comma and the string literals after it, and gives their text as the program sees it.
std::optional<std::string> take_literals(std::string_view& text) {
  take(text, " ");
  if (!take(text, ",")) return std::nullopt;
  std::string joined;
  for (;;) {
    take(text, " ");
    take(text, "u8");
    if (take(text, "R\"")) {
      const std::size_t open = text.find('(');
      const std::string closing = ")" + std::string(text.substr(0, open)) + "\"";
      const std::size_t close = text.find(closing, open);
      if (close == std::string_view::npos) return std::nullopt;
      joined += text.substr(open + 1, close - open - 1);
      text.remove_prefix(close + closing.size());
    } else if (take(text, "\"")) {
      while (!take(text, "\"")) {
        if (text.empty()) return std::nullopt;
        const char letter = text[0];
        text.remove_prefix(1);
        joined += letter == '\\' ? take_escape(text) : std::string(1, letter);
      }
    } else {
      return joined.substr(0, joined.find('\0'));
    }
  }
}

std::optional<TokenSite> parse_record(std::string_view record, std::set<std::string>& texts) {
  TokenSite site;
  site.line = take_number(record, 10, record.size());
  const std::optional<std::string> file = take_literals(record);
  const std::optional<std::string> format = take_literals(record);
  if (!file || !record.empty()) return std::nullopt;
  site.file = *texts.insert(*file).first;
  if (format) site.format = *texts.insert(*format).first;
  return site;
}

std::string read_function_name(std::istream& words) {
  std::string name;
  for (std::int64_t word = 0; words >> word;) {
    for (auto bytes = static_cast<std::uint32_t>(word); bytes != 0; bytes >>= 8) {
      name += static_cast<char>(bytes);
    }
  }
  return name;
}

/// A site's id is a hash of its function's whole name, so it shows damage to any name but these.
bool is_cut(const std::string& function) {
  return function.size() == 4 * detail::function_name_words && function.back() == '.';
}

void add(std::map<std::uint64_t, TokenSite>& sites, std::uint64_t id, const TokenSite& site) {
  const auto strings = [](const TokenSite& of) {
    return std::tie(of.format, of.file, of.function, of.line);
  };
  TokenSite& held = sites.emplace(id, site).first->second;
  if (site.ambiguous || strings(held) != strings(site)) held.ambiguous = true;
}

}  // namespace

SiteTable::SiteTable(std::string_view section) {
  std::set<std::string_view> records;
  while (!section.empty()) {
    const std::string_view record = section.substr(0, section.find('\0'));
    if (record.size() > max_record_bytes) {
      throw std::runtime_error(
          "the .plainfault section has a check whose text is longer than the limit of 16 KiB");
    }
    records.insert(record);
    section.remove_prefix(std::min(record.size() + 1, section.size()));
  }

  std::map<std::uint64_t, TokenSite> by_hash;
  for (const std::string_view record : records) {
    const std::optional<TokenSite> site = parse_record(record, texts_);
    if (site) add(site->line == 0 ? sites_ : by_hash, detail::site_hash(record), *site);
  }
  for (std::string_view record : records) {
    if (!take(record, "=")) continue;
    std::istringstream numbers{std::string(record)};
    std::uint64_t id = 0;
    std::uint32_t hash = 0;
    if (!(numbers >> id >> hash) || by_hash.count(hash) == 0) continue;
    TokenSite site = by_hash.at(hash);
    site.function = read_function_name(numbers);
    if (is_cut(site.function) || detail::site_hash(site.function, hash) == id)
      add(sites_, id, site);
  }
}

const TokenSite* SiteTable::find(std::uint64_t id) const {
  const auto found = sites_.find(id);
  return found != sites_.end() ? &found->second : nullptr;
}

}  // namespace plainfault::tokens
