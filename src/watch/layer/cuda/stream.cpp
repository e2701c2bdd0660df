#include "watch/layer/cuda/stream.hpp"

#include <cstdlib>

#include "watch/layer/cuda/streams.hpp"

namespace plainfault::layers::cuda {
namespace {

/// Only then can a launch give the error that it caused itself.
bool launches_block() {
  const char* value = std::getenv("CUDA_LAUNCH_BLOCKING");
  return value != nullptr && std::strtol(value, nullptr, 10) != 0;
}

}  // namespace

void Stream::catch_up() {
  if (marker_.on_host != nullptr) {
    const std::uint32_t ahead = *marker_.on_host - static_cast<std::uint32_t>(finished_);
    if (ahead <= end_ - finished_) finished_ += ahead;
  }
  kept_from_ = std::max(kept_from_, finished_);
}

Work& Stream::next_slot() {
  // The driver itself holds about a thousand.
  constexpr std::size_t most_kept = 1 << 14;
  // The device writes the marker, so reading it misses the cache. That is put off until it matters.
  if (end_ - kept_from_ == ring_.size()) catch_up();
  if (end_ - kept_from_ == most_kept) ++kept_from_;
  if (end_ - kept_from_ == ring_.size()) {
    std::vector<Work> larger(std::max<std::size_t>(2 * ring_.size(), 16));
    for (std::uint64_t index = kept_from_; index != end_; ++index)
      larger[index & (larger.size() - 1)] = std::move(slot(index));
    ring_ = std::move(larger);
  }
  return slot(end_);
}

bool Stream::settle(Result result) noexcept {
  if (result == success) {
    submitted_.store(end_, std::memory_order_release);
    return true;
  }
  if (loss_of(result) != nullptr && launches_block()) return false;
  const std::lock_guard lock(mutex_);
  if (end_ != kept_from_) --end_;
  return false;
}

void Stream::mark(Handle handle, bool is_noted) noexcept {
  const auto count = static_cast<std::uint32_t>(end_);
  const bool is_marked =
      marker_.on_host != nullptr &&
      driver().cuStreamWriteValue32_v2(handle, marker_.on_device, count, 0) == success;
  if (is_marked) marked_ = end_;
  if (is_marked == is_noted) return;
  const std::lock_guard lock(mutex_);
  slot(end_ - 1).is_marked = is_marked;
}

void Stream::mark_all(Handle handle) noexcept {
  const std::lock_guard turn(turn_);
  if (end_ != marked_ && capture_of(handle) == Capture::none) mark(handle, false);
  marks_late_ = false;
}

void Stream::finished(std::uint64_t count) noexcept {
  const std::lock_guard lock(mutex_);
  finished_ = std::max(finished_, count);
  kept_from_ = std::max(kept_from_, finished_);
}

bool Stream::is_idle() noexcept {
  const std::lock_guard lock(mutex_);
  catch_up();
  return finished_ == end_;
}

bool Stream::has_finished(std::uint64_t count) noexcept {
  const std::lock_guard lock(mutex_);
  catch_up();
  return finished_ >= count;
}

bool Stream::has_unfinished_graph() noexcept {
  const std::lock_guard lock(mutex_);
  catch_up();
  for (std::uint64_t index = kept_from_; index != end_; ++index) {
    if (slot(index).kind == Work::Kind::graph) return true;
  }
  return false;
}

void Stream::rename(std::string name) {
  const std::lock_guard lock(mutex_);
  name_ = std::move(name);
}

void Stream::list(Listing& listing, const journal::Stopped& why) {
  const std::lock_guard lock(mutex_);
  catch_up();
  listing.has_unlisted |= kept_from_ != finished_;
  for (std::uint64_t index = kept_from_; index != end_; ++index) {
    slot(index).list(listing, why, name_);
    if (slot(index).is_marked && (index + 1 == end_ || !slot(index + 1).overlaps_previous)) break;
  }
}

}  // namespace plainfault::layers::cuda
