#include "fault/launch_log.hpp"

#include <algorithm>
#include <map>

#include "fault/words.hpp"

namespace plainfault::detail {

LaunchLog::LaunchLog() {
  while (free_.size() < capacity + PF_RECORDS) grow();
}

void LaunchLog::grow() {
  const std::size_t old_size = blocks_.size() * block_size;
  const std::size_t size = old_size + block_size;
  free_.reserve(size);
  failed_.reserve(size);
  stages_.resize(size);
  // Not make_unique, which would touch pages that a quiet stream never needs.
  std::unique_ptr<Block> block(new Block);
  blocks_.push_back(std::move(block));
  for (std::size_t tag = size; tag-- > old_size;) free_.push_back(static_cast<std::uint32_t>(tag));
}

void LaunchLog::forget(std::uint32_t tag) noexcept {
  stages_[tag] = Stage::free;
  free_.push_back(tag);
}

void LaunchLog::withdraw(std::uint32_t tag) noexcept {
  if (entry(tag).number() == launches_) --launches_;
  entry(tag).drop_number();
}

void LaunchLog::settle(std::uint64_t end, const void* summary) noexcept {
  std::array<std::uint32_t, PF_RECORDS> tags;
  auto tags_end = tags.begin();
  if (summary == nullptr) {
    tags_are_doubtful_ = true;
  } else if (Words(summary).head(0)[PF_HEAD_KEY] == 0) {
    tags_are_doubtful_ = false;
  } else {
    for (std::size_t record = 0; record < PF_RECORDS; ++record) {
      if (const auto tag = tag_of(Words(summary).head(record))) *tags_end++ = *tag;
    }
  }
  for (; settled_ < end; ++settled_) {
    const std::uint32_t tag = unsettled_[settled_ % capacity];
    if (std::find(tags.begin(), tags_end, tag) != tags_end) {
      failed_.push_back(tag);
    } else {
      forget(tag);
    }
  }
}

void LaunchLog::forget_failed() noexcept {
  tags_are_doubtful_ = false;
  for (const std::uint32_t tag : failed_) forget(tag);
  failed_.clear();
}

Launch LaunchLog::describe(std::uint32_t tag) const {
  if (!tags_are_doubtful_ && tag < stages_.size() && stages_[tag] != Stage::free) {
    return entry(tag).load();
  }
  return {0, "a launch that this stream has no record of", {}, 0, {}};
}

std::vector<Launch> LaunchLog::recent(bool with_open) const {
  constexpr std::size_t shown = 8;
  std::map<std::uint64_t, std::uint32_t> latest;
  const auto offer = [&](std::uint32_t tag) {
    if (entry(tag).number() != 0) latest.emplace(entry(tag).number(), tag);
    if (latest.size() > shown) latest.erase(latest.begin());
  };
  for (std::uint64_t i = settled_; i < closed_; ++i) offer(unsettled_[i % capacity]);
  for (std::uint32_t tag = 0; with_open && tag < stages_.size(); ++tag) {
    if (stages_[tag] == Stage::open) offer(tag);
  }
  std::vector<Launch> launches;
  launches.reserve(latest.size());
  for (const auto& [number, tag] : latest) launches.push_back(entry(tag).load());
  return launches;
}

}  // namespace plainfault::detail
