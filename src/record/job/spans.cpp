#include "record/job/spans.hpp"

#include <plainfault/core/format.hpp>

#include <algorithm>

#include "text/counts.hpp"

namespace plainfault::record {
namespace {

/// In order, with no repeats, and with neighbours joined.
std::vector<Span> joined(std::vector<Span> spans) {
  std::sort(spans.begin(), spans.end(), [](Span a, Span b) { return a.first < b.first; });
  std::vector<Span> fewer;
  for (const Span span : spans) {
    if (fewer.empty() || span.first > std::uint64_t{fewer.back().last} + 1) fewer.push_back(span);
    fewer.back().last = std::max(fewer.back().last, span.last);
  }
  return fewer;
}

}  // namespace

std::string ranks_text(std::vector<Span> spans) {
  constexpr std::size_t most_shown = 32;
  spans = joined(std::move(spans));
  std::string out = spans.size() == 1 && spans[0].first == spans[0].last ? "rank" : "ranks";
  std::uint64_t rest = 0;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    const auto [first, last] = spans[index];
    if (index >= most_shown) {
      rest += std::uint64_t{last} - first + 1;
      continue;
    }
    format_to(out, index == 0 ? " {}" : ", {}", {first});
    if (last != first) format_to(out, "-{}", {last});
  }
  if (rest != 0) format_to(out, " and {} more", {text::number_text(rest)});
  return out;
}

}  // namespace plainfault::record
