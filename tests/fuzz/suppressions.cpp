// An input is a file of suppressions, which must read the same when Windows has saved it.
#include "watch/collector/suppressions.hpp"

#include <stdexcept>

#include "fuzz/scratch_file.hpp"

namespace plainfault::fuzz {
namespace {

/// The error, or a letter for each of some faults that says if it is covered.
std::string outcome(std::string_view text) {
  watch::Suppressions suppressions;
  try {
    suppressions.load(ScratchFile(text).path());
  } catch (const std::runtime_error& error) {
    hold_printable(error.what());
    return error.what();
  }
  std::string covered;
  RecordedFault fault;
  for (const std::string& name : {std::string(), std::string("blur"), std::string("my é #1.cl"),
                                  std::string(200, 'a'), std::string("\xff[\\")}) {
    fault.kernel = fault.function = fault.file = fault.buffer = name;
    fault.access = name.size() % 2 == 0 ? "read" : "write";
    fault.line = static_cast<std::uint32_t>(name.size());
    covered += suppressions.covers(fault) ? 'y' : 'n';
  }
  return covered;
}

}  // namespace

void try_input(std::string_view input) {
  const std::string plain = outcome(input);
  if (input.find('=') == std::string_view::npos) {
    hold(plain.size() != 5 || plain == "nnnnn", "a file with no rule hides nothing", plain);
  }
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  if (input.find('\r') != std::string_view::npos || input.substr(0, 3) == mark) return;
  std::string windows(mark);
  for (const char letter : input) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  hold(outcome(windows) == plain, "CRLF and a byte-order mark change nothing", plain);
}

}  // namespace plainfault::fuzz
