#pragma once

#include <plainfault/record/record.hpp>

#include "watch/collector/address_book.hpp"
#include "watch/collector/address_space.hpp"

namespace plainfault::watch {

/// What is known of the process whose work has stopped.
struct Witness {
  const Code& code;
  const AddressSpace& addresses;
  AddressBook& book;
};

/// The fault, in fields and in words.
[[nodiscard]] RecordedFault describe(const journal::Stopped& event,
                                     ListView<journal::Unfinished> work, const Witness& witness);

/// Sets the `message` and `details` of a fault that has a `stoppage`.
void word_stoppage(RecordedFault& fault);

}  // namespace plainfault::watch
