#pragma once

#include "memory/containers/largest.hpp"
#include "memory/diagnosis/phrases.hpp"
#include "memory/diagnosis/verdict.hpp"

namespace plainfault::memory {

/// The largest size of each axis that would be met, with the others as they are.
struct Fits {
  struct Choice {
    FixedText<60> name;
    std::uint64_t most = 0;
  };

  ListView<Choice> list() const { return {choices, count}; }

  Choice choices[4];
  std::size_t count = 0;
  bool together = false;  ///< No one axis helps, and all of the choices are needed.
  bool in_bytes = false;  ///< No axis helps, and the one choice is the request's size.
};

Fits fits_of(const Failure& failure, const Finding& finding);

Largest<const Holder*, max_listed> largest_holders(ListView<Holder> holders, bool by_count);
Largest<const PlannedTensor*, max_listed> largest_live(Plan plan, std::uint64_t step);
Request request_of(const PlannedTensor& planned);

// The lines that follow a message's cause. Each writes nothing where it has nothing to say.

void write_fits(const Sink& out, const Failure& failure, const Finding& finding);

/// The operation that made the request, its padded size, and its plan.
void write_origin(const Sink& out, const Request& request);

/// The buffers that the failed work used first.
void write_first_uses(const Sink& out, const Failure& failure, const Finding& finding);

/// What is in use, and who holds it.
void write_holders(const Sink& out, const Failure& failure, const Finding& finding);

}  // namespace plainfault::memory
