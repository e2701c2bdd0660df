// An input is a fatbin or a cubin.
#include "fuzz/ptx_twins.hpp"
#include "instrument/ptx/image.hpp"

namespace plainfault::fuzz {

void try_input(std::string_view input) {
  try {
    const ptx::Image image(input);
    if (image.has_ptx()) twins_of(image.module_for(90));
  } catch (const ptx::Refusal& refusal) {
    hold(*refusal.what() != '\0', "a refusal gives its reason");
  }
}

}  // namespace plainfault::fuzz
