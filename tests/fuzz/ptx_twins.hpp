#pragma once

#include "fuzz/target.hpp"
#include "instrument/ptx/refusal.hpp"
#include "instrument/ptx/twin.hpp"

namespace plainfault::fuzz {

/// Makes the twin of each kernel, and gives their text.
inline std::string twins_of(const ptx::Module& module) {
  constexpr int most_kernels = 8;
  std::string all;
  int count = 0;
  for (const ptx::Module::Item& item : module.items()) {
    if (item.kind != ptx::Module::Item::Kind::kernel || ++count > most_kernels) continue;
    try {
      const ptx::Twin twin = ptx::make_twin(module, item.name);
      hold(twin.checked <= twin.accesses, "no more is checked than there is");
      for (const ptx::Twin::Bound& bound : twin.bounds)
        hold(bound.pointer < twin.pointers.size(), "each bound is of a pointer");
      for (const ptx::Twin::Pointer& pointer : twin.pointers) {
        hold(!pointer.must.empty(), "each pointer has a word that it always comes from");
        for (const ptx::Twin::Word& word : pointer.may)
          hold(word.parameter < twin.is_struct.size(), "each word is in a parameter");
      }
      all += ptx::file_of(module, {&twin});
    } catch (const ptx::Refusal& refusal) {
      all += refusal.what();
    }
  }
  return all;
}

}  // namespace plainfault::fuzz
