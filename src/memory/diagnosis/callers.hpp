#pragma once

#include <plainfault/memory/stack.hpp>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

namespace plainfault::memory {

[[nodiscard]] inline bool is_python_call(const Frame& frame) {
  return frame.module.empty() && frame.offset == 0 && !frame.file.empty();
}

/// Says where a holder's memory came from. A program that allocates through one helper has the same
/// innermost frame everywhere, so this adds the frames at which the stack parts from its rivals'.
class Callers {
 public:
  struct Call {
    explicit Call(const Frame& frame)
        : function(frame.function), text(frame_text(frame)), is_python(is_python_call(frame)) {}
    bool operator==(const Call& other) const { return text == other.text; }

    std::string function;
    std::string text;
    bool is_python;
  };

  /// Innermost first.
  using Frames = std::vector<Call>;

  explicit Callers(const Frames& own) : own_(own) {}

  /// `rival` is in the same list, and must not read the same.
  void beside(const Frames& rival) {
    if (const std::size_t depth = parting(rival)) depths_.insert(depth);
  }

  /// `rival` is not listed. It shows which function is a helper, so only the nearest one counts.
  void apart_from(const Frames& rival) {
    const std::size_t depth = parting(rival);
    if (depth != 0 && (nearest_ == 0 || depth < nearest_)) nearest_ = depth;
  }

  /// `tensor (net.cpp:17) under load (net.cpp:40)`.
  [[nodiscard]] std::string text() const {
    std::string out;
    for (std::size_t depth = 0; depth < own_.size(); ++depth) {
      if (depth != 0 && depth != nearest_ && depths_.count(depth) == 0) continue;
      // A script's calls are listed before its libraries', whichever of them called the other.
      if (depth != 0) out += own_[0].is_python ? " via " : " under ";
      out += own_[depth].text;
    }
    return out;
  }

 private:
  /// 0 if no frame need be added, or none would help. Two places in one helper say less than the
  /// two functions that called it.
  [[nodiscard]] std::size_t parting(const Frames& rival) const {
    auto [at, theirs] = std::mismatch(own_.begin(), own_.end(), rival.begin(), rival.end());
    const auto further =
        std::mismatch(at, own_.end(), theirs, rival.end(), [](const Call& a, const Call& b) {
          return a.function == b.function && !a.function.empty();
        });
    if (further.first != own_.end() && further.second != rival.end() &&
        !further.first->function.empty())
      at = further.first;
    return at == own_.end() ? 0 : static_cast<std::size_t>(at - own_.begin());
  }

  const Frames& own_;
  std::set<std::size_t> depths_;
  std::size_t nearest_ = 0;
};

}  // namespace plainfault::memory
