#pragma once

#include <list>
#include <map>

#include "watch/layer/cuda/stream.hpp"

namespace plainfault::layers::cuda {

/// An error that every later call in the context gives too.
struct Loss {
  Result result;
  const char* what;
  bool is_by_kernel;
};

/// Null for any other result.
[[nodiscard]] const Loss* loss_of(Result result) noexcept;

/// All the streams of the process that have been given work.
class Streams final : public Queues {
 public:
  [[nodiscard]] const char* api() const override { return "CUDA"; }
  void list(Listing& listing, const journal::Stopped& why) override;

  /// These take no null handle. The first is null if the driver knows no such stream, and the
  /// second if it has had no work. Another thread may end its context meanwhile, as at exit.
  [[nodiscard]] std::shared_ptr<Stream> find_or_add(Handle handle);
  [[nodiscard]] std::shared_ptr<Stream> find(Handle handle) noexcept;

  /// Its work may still be running, and is followed to its end.
  void destroyed(Handle handle) noexcept;
  void thread_ended() noexcept;
  void context_ended(Handle context) noexcept;

  /// The streams of a context that have unfinished work, with Stream::submitted().
  using Busy = std::vector<std::pair<std::shared_ptr<Stream>, std::uint64_t>>;
  [[nodiscard]] Busy busy_in(Handle context);

  [[nodiscard]] bool is_idle() noexcept;
  [[nodiscard]] bool has_unfinished_graph() noexcept;
  [[nodiscard]] bool is_lost() const { return is_lost_; }

  /// Tells the user which work lost the context, unless that has been done.
  void lost(const DriverCode& code, const Loss& loss) noexcept;

  /// Asks the driver whether a context is lost, since the program may end without finding out.
  void look_for_loss(Handle context) noexcept;
  void look_for_any_loss() noexcept;

  /// Gives the next launch's number, from 1.
  std::uint64_t count_launch() { return launches_.fetch_add(1, std::memory_order_relaxed) + 1; }
  [[nodiscard]] std::uint64_t launches() const { return launches_; }

  /// For work that is no launch. `queued()` counts both.
  void count_call() { calls_.fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t queued() const { return launches_ + calls_; }

  /// Counts the waits that ended with a launch since the last.
  void waited() noexcept;
  [[nodiscard]] std::uint64_t rounds() const { return rounds_; }

 private:
  /// The null stream is another in each context, and the per-thread one in each thread too.
  using Key = std::tuple<Handle, Handle, std::uint64_t>;

  struct Context {
    std::string suffix;  ///< Of its streams' names.
    Marker markers;      ///< The first of them.
    std::vector<std::shared_ptr<Stream>> streams;
    std::list<std::shared_ptr<Stream>> spare;
  };

  struct Known {
    Handle context;
    std::shared_ptr<Stream> stream;
  };

  static Key key_of(Handle handle) noexcept;
  std::shared_ptr<Stream> add(const Key& key);
  static std::shared_ptr<Stream> stream_for(Context& context);
  template <class Is>
  bool any_stream(Is is) noexcept;
  template <class Gone>
  void forget(Gone gone) noexcept;

  std::mutex mutex_;
  std::map<Handle, Context> contexts_;
  std::map<Key, Known> known_;
  std::uint64_t named_ = 0;

  std::mutex reporting_;
  std::atomic<bool> is_lost_{false};
  std::atomic<Handle> lost_context_{0};
  std::atomic<std::uint64_t> launches_{0};
  std::atomic<std::uint64_t> calls_{0};
  std::atomic<std::uint64_t> launches_at_wait_{0};
  std::atomic<std::uint64_t> rounds_{0};
};

[[nodiscard]] inline Streams& streams() { return per_process<Streams>(); }

}  // namespace plainfault::layers::cuda
