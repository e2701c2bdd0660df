#pragma once

#include <plainfault/fault/source_location.hpp>
#include <plainfault/memory/stack.hpp>

#include <forward_list>
#include <string_view>

#include "fault/attempt.hpp"
#include "memory/diagnosis/callers.hpp"

namespace plainfault::memory {

/// Reads stacks for one message. With no tracer it takes no heap, and where the heap runs out it
/// gives no frames. What it returns lasts as long as it does.
class Symbols {
 public:
  explicit Symbols(const StackTracer* tracer) : tracer_(tracer) {}

  ListView<Frame> frames(ListView<std::uint64_t> stack) {
    ListView<Frame> found;
    if (tracer_ == nullptr || stack.empty()) return found;
    detail::attempt([&] {
      std::vector<Frame> resolved = tracer_->resolve(stack);
      if (!resolved.empty()) found = stacks_.emplace_front(std::move(resolved));
    });
    return found;
  }

  /// The text of each frame that is not on the line `given`, which the message already has.
  Callers::Frames texts(ListView<std::uint64_t> stack, SourceLocation given) {
    Callers::Frames found;
    detail::attempt([&] {
      for (const Frame& frame : frames(stack)) {
        if (frame.line == given.line && same_file(frame.file, given.file)) continue;
        found.emplace_back(frame);
      }
    });
    return found;
  }

  /// The innermost of those.
  std::string_view caller(ListView<std::uint64_t> stack, SourceLocation given) {
    const Callers::Frames all = texts(stack, given);
    return all.empty() ? "" : keep([&] { return all[0].text; });
  }

  /// The text that `make()` gives.
  template <class Make>
  std::string_view keep(Make make) {
    std::string_view kept;
    detail::attempt([&] { kept = texts_.emplace_front(make()); });
    return kept;
  }

 private:
  /// Debug information and __FILE__ spell the same file with different folders.
  static bool same_file(std::string_view a, std::string_view b) {
    return !a.empty() && a.substr(a.find_last_of("/\\") + 1) == b.substr(b.find_last_of("/\\") + 1);
  }

  const StackTracer* tracer_;
  std::forward_list<std::vector<Frame>> stacks_;
  std::forward_list<std::string> texts_;
};

}  // namespace plainfault::memory
