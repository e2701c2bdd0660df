// An input is a file of PTX, which must give the same twins when Windows has saved it.
#include <algorithm>

#include "fuzz/ptx_twins.hpp"

namespace plainfault::fuzz {
namespace {

std::string outcome(std::string text) {
  try {
    text = twins_of(ptx::Module(std::move(text)));
  } catch (const ptx::Refusal& refusal) {
    return refusal.what();
  }
  text.erase(std::remove(text.begin(), text.end(), '\r'), text.end());
  return text;
}

}  // namespace

void try_input(std::string_view input) {
  const std::string plain = outcome(std::string(input));
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  if (input.substr(0, 3) == mark || input.find('\\') != std::string_view::npos) return;
  std::string windows(mark);
  for (const char letter : input) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  hold(outcome(windows) == plain, "CRLF and a byte-order mark change nothing", plain);
}

}  // namespace plainfault::fuzz
