#include "watch/layer/cuda/checked/launch.hpp"

#include <algorithm>
#include <cstring>

namespace plainfault::layers::cuda {
namespace {

constexpr Range everything = {0, UINT64_MAX};

/// A word of 0 may be a null pointer, or a number that is added to one that was loaded. No device
/// has memory below this, so only the first fails.
constexpr Range all_but_null = {std::uint64_t{1} << 32, UINT64_MAX - (std::uint64_t{1} << 32)};

}  // namespace

TwinLaunch::TwinLaunch(Handle function, Handle stream, void** arguments, void** extra,
                       Launched launched) noexcept {
  if_heap_allows([&] { prepare(function, stream, arguments, extra, launched); });
}

void TwinLaunch::prepare(Handle function, Handle stream, void** arguments, void** extra,
                         Launched& launched) {
  const Handle context = context_of(stream);
  twin_ = TwinKernel::of(function, context);
  const Handle chosen = twin_ ? twin_->function_for(launched.sizes) : 0;
  if (chosen == 0) return;
  const Kernel& kernel = twin_->kernel();
  const GivenArguments given(kernel, arguments, extra);
  for (std::size_t index = 0; index < kernel.sizes.size(); ++index) {
    if (arguments_.emplace_back(const_cast<void*>(given[index])) == nullptr) return;
  }

  const ptx::Twin& twin = twin_->twin();
  std::vector<Range> ranges;
  for (const ptx::Twin::Pointer& pointer : twin.pointers) {
    const Found found = bounds_of(pointer);
    ranges.push_back(found.range);
    launched.buffers.push_back(found.buffer);
  }
  last_.resize(sizeof(ptx::Ticket) / sizeof(std::uint64_t));
  for (const ptx::Twin::Bound& bound : twin.bounds) {
    const Range& range = ranges[bound.pointer];
    const std::uint64_t room = range.bytes >= bound.span ? range.bytes - bound.span + 1 : 0;
    last_.push_back(bound.span == 0 ? range.start : room);
  }
  arguments_.push_back(last_.data());
  ptx::Ticket ticket = twin_->ticket();
  ticket.launch = log_launch(context, launched);
  std::memcpy(last_.data(), &ticket, sizeof ticket);
  function_ = chosen;
}

Address TwinLaunch::value_of(const ptx::Twin::Word& word) const {
  Address value = 0;
  std::memcpy(&value, static_cast<const char*>(arguments_[word.parameter]) + word.byte,
              sizeof value);
  return value;
}

/// C++ passes the end of a range too: in an iterator, or beside its beginning. A kernel can
/// use the second only by going back from it.
bool TwinLaunch::may_be_an_end(const ptx::Twin::Pointer& pointer, const ptx::Twin::Word& word,
                               const Range& before) const {
  const std::vector<std::uint32_t>& sizes = twin_->kernel().sizes;
  if (twin_->takes_no_ends()) return false;
  if (twin_->twin().is_struct[word.parameter]) return true;
  for (std::uint32_t index = 0; pointer.may_go_back && index < sizes.size(); ++index) {
    if (sizes[index] == sizeof(Address) && value_of({index, 0}) - before.start < before.bytes)
      return true;
  }
  return false;
}

TwinLaunch::Found TwinLaunch::bounds_of(const ptx::Twin::Pointer& pointer) {
  const auto is_in = [](const ptx::Twin::Word& word, const auto& words) {
    return std::any_of(words.begin(), words.end(),
                       [&](const auto& each) { return !(each < word) && !(word < each); });
  };
  std::optional<Range> range;
  std::optional<ptx::Twin::Word> chosen;
  bool is_unclear = std::any_of(pointer.minus.begin(), pointer.minus.end(), [&](const auto& word) {
    return range_of(value_of(word)).has_value();
  });
  bool any_zero = false;
  bool any_large = false;
  for (const ptx::Twin::Word& word : pointer.may) {
    const Address value = value_of(word);
    const bool is_always_added = is_in(word, pointer.must);
    const bool is_large = value >= all_but_null.start && static_cast<std::int64_t>(value) > 0;
    const std::optional<Range> found = is_large ? range_of(value) : std::nullopt;
    any_zero |= value == 0 && is_always_added;
    any_large |= is_large;
    if (!found) continue;
    is_unclear |= range && range->start != found->start;
    range = found;
    if (is_always_added) chosen = word;
  }
  if (is_unclear || (range && !chosen)) {
    twin_->note_gap("partly checked: some addresses come from several allocations");
    return {everything};
  }
  if (!range || !chosen) {
    const bool may_be_null = any_zero && !any_large;
    if (!may_be_null || pointer.adds_unknown) {
      twin_->note_gap(pointer.adds_unknown && !any_large
                          ? ptx::Twin::unfollowed
                          : "partly checked: some pointers are in no allocation that is live");
    }
    return {may_be_null ? all_but_null : everything};
  }
  if (value_of(*chosen) == range->start) {
    // Offsets are still counted from the argument, so this shows only in what is let through.
    if (const auto before = range_before(range->start);
        before && may_be_an_end(pointer, *chosen, *before)) {
      twin_->note_gap(
          "partly checked: a pointer is both the start of one allocation and the end of another");
      range = {before->start, before->bytes + range->bytes, range->stack};
      return {*range,
              {chosen, twin_->twin().is_struct[chosen->parameter], range->stack,
               range->bytes - before->bytes, before->bytes}};
    }
  }
  return {*range, {chosen, twin_->twin().is_struct[chosen->parameter], range->stack, range->bytes}};
}

void TwinLaunch::refused(const DriverCode& code) noexcept {
  if_heap_allows([&] {
    twin_->note_gap("the driver did not launch its checked copy, and gave " +
                    std::string(code.name));
  });
}

}  // namespace plainfault::layers::cuda
