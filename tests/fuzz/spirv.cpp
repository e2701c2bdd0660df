// An input is a SPIR-V module, as `plainfault spirv` is given it.
#include <stdexcept>

#include "fuzz/target.hpp"
#include "instrument/spirv/pass.hpp"

namespace plainfault::fuzz {

void try_input(std::string_view input) {
  std::vector<std::uint32_t> words(input.size() / 4);
  if (words.empty()) return;
  input.copy(reinterpret_cast<char*>(words.data()), 4 * words.size());
  // The header's third word names the compiler, which nothing checks.
  const spirv::PassOptions options{"src/", words.size() > 2 && words[2] % 2 == 1};
  try {
    words = spirv::embed_sites(words, options);
  } catch (const std::runtime_error&) {
    return;
  }
  hold(spirv::embed_sites(words, options) == words, "a second run changes nothing");
}

}  // namespace plainfault::fuzz
