// An input is a firmware, a line "LOG", and a log. The firmware is an ELF file, or else its section
// with one record a line. So that changes get past the hashes, "#" and a digit in the log stand for
// that record's id, and "!" for the checksum of the token so far.
#include <plainfault/core/token.hpp>
#include <plainfault/core/token_site.hpp>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <vector>

#include "fuzz/scratch_file.hpp"
#include "tokens/elf_section.hpp"
#include "tokens/log_filter.hpp"

namespace plainfault::fuzz {
namespace {

std::string letters_of(std::uint32_t number) {
  std::string letters;
  for (; number > 15; number >>= 4) letters += static_cast<char>('a' + number % 16);
  return letters + static_cast<char>('A' + number);
}

/// Gives each record with a line a function, named for the record's end, and gives the ids.
std::vector<std::uint32_t> complete(std::string& section) {
  std::vector<std::uint32_t> ids;
  const std::string given = section;
  for (std::string_view rest = given; !rest.empty() && ids.size() < 10;) {
    const std::string_view record = take_until(rest, {"\0", 1});
    const std::uint32_t hash = ids.emplace_back(detail::site_hash(record));
    if (record.empty() || record[0] == '0') continue;
    const std::string_view function = record.substr(record.size() - record.size() % 16);
    ids.back() = detail::site_hash(function, hash);
    section += std::string("\0=", 2) + std::to_string(ids.back()) + ' ' + std::to_string(hash);
    for (std::size_t word = 0; word < 4; ++word) {
      section += ' ' + std::to_string(detail::function_name_word(function, word));
    }
  }
  return ids;
}

std::string spell_out(std::string_view log, const std::vector<std::uint32_t>& ids) {
  std::string spelled;
  for (std::size_t at = 0; at < log.size(); ++at) {
    if (log[at] == '#' && at + 1 < log.size() && !ids.empty()) {
      spelled += letters_of(ids[static_cast<unsigned char>(log[++at] - '0') % ids.size()]);
    } else if (const std::size_t mark = log[at] == '!' ? spelled.rfind("@pf1") : std::string::npos;
               mark != std::string::npos) {
      std::uint16_t sum = 0;
      for (const char letter : spelled.substr(mark + 4)) sum = detail::add_to_checksum(sum, letter);
      spelled += letters_of(sum);
    } else {
      spelled += log[at];
    }
  }
  return spelled;
}

std::string decoded(const tokens::SiteTable& sites, std::string_view log, std::size_t piece) {
  tokens::LogFilter filter(sites);
  std::string text;
  for (std::size_t at = 0; at < log.size(); at += piece) text += filter.feed(log.substr(at, piece));
  return text + filter.finish();
}

}  // namespace

void try_input(std::string_view input) {
  std::string section(take_until(input, "\nLOG\n"));
  std::vector<std::uint32_t> ids;
  std::optional<tokens::SiteTable> sites;
  try {
    if (section.rfind("\177ELF", 0) == 0) {
      section = tokens::read_token_section(ScratchFile(section).path());
    } else {
      std::replace(section.begin(), section.end(), '\n', '\0');
    }
    ids = complete(section);
    sites.emplace(section);
  } catch (const std::runtime_error& error) {
    return hold_printable(error.what());
  }

  const std::string log = spell_out(input, ids);
  const std::string text = decoded(*sites, log, log.size());
  hold(decoded(*sites, log, 1 + log.size() % 7) == text, "how the bytes arrive changes nothing",
       text);
  if (log.find("@pf") == std::string::npos) hold(text == log, "other text is left alone", text);
  if (is_printable(log, U"\n")) hold_printable(text, U"\n\t");
}

}  // namespace plainfault::fuzz
