#pragma once

#include "watch/layer/cuda/work.hpp"

namespace plainfault::layers::cuda {

/// A word of host memory that a stream can write to.
struct Marker {
  const volatile std::uint32_t* on_host = nullptr;
  Address on_device = 0;
};

/// The work in one stream that is not known to have finished. After each piece, the stream writes
/// their count to its marker, so that the host can tell how far it got even once the context is
/// lost.
class Stream {
 public:
  explicit Stream(Marker marker) : marker_(marker) {}

  /// Notes the work that `fill(Work&)` describes, queues it by `submit()`, and marks it.
  template <class Fill, class Submit>
  Result add(Handle handle, bool may_mark, bool overlaps_previous, Fill fill, Submit submit) {
    // Another thread's work must not come between this and its marker.
    const std::lock_guard turn(turn_);
    // A marker would end the overlap, and by then it is too late to leave one out. So a stream that
    // has such launches is marked just before those that are not.
    marks_late_ |= overlaps_previous;
    if (may_mark && marks_late_ && !overlaps_previous && is_due(end_)) mark(handle, false);
    const bool will_mark = may_mark && !marks_late_ && is_due(end_ + 1);
    {
      const std::lock_guard lock(mutex_);
      Work& work = next_slot();
      fill(work);
      work.overlaps_previous = overlaps_previous;
      work.is_marked = will_mark;
      ++end_;
    }
    const Result result = submit();
    if (settle(result) && will_mark) mark(handle, true);
    return result;
  }

  /// Marks whatever is not yet.
  void mark_all(Handle handle) noexcept;

  /// How much work the driver has taken. A wait that began after this gives it to finished().
  [[nodiscard]] std::uint64_t submitted() const { return submitted_; }
  void finished(std::uint64_t count) noexcept;

  [[nodiscard]] bool is_idle() noexcept;
  [[nodiscard]] bool has_finished(std::uint64_t count) noexcept;
  [[nodiscard]] bool has_unfinished_graph() noexcept;
  void rename(std::string name);

  /// The first unfinished work, and all that no marker sets apart from it.
  void list(Listing& listing, const journal::Stopped& why);

 private:
  Work& slot(std::uint64_t index) { return ring_[index & (ring_.size() - 1)]; }
  Work& next_slot();
  void catch_up();
  bool settle(Result result) noexcept;
  [[nodiscard]] bool is_due(std::uint64_t count) const {
    return count - marked_ >= following().mark_every;
  }
  /// `is_noted` is whether the last work already says that it is marked.
  void mark(Handle handle, bool is_noted) noexcept;

  const Marker marker_;
  std::atomic<std::uint64_t> submitted_{0};

  std::recursive_mutex turn_;  ///< Held while the driver is called. It guards the next two.
  std::uint64_t marked_ = 0;
  bool marks_late_ = false;

  std::mutex mutex_;  ///< Guards the rest, and is never held while the driver is called.
  std::vector<Work> ring_;
  std::uint64_t finished_ = 0;  ///< These count all work so far.
  std::uint64_t kept_from_ = 0;
  std::uint64_t end_ = 0;
  std::string name_;
};

}  // namespace plainfault::layers::cuda
