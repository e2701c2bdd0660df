#pragma once

#include "watch/collector/accesses.hpp"
#include "watch/collector/address_space.hpp"
#include "watch/collector/backlog.hpp"
#include "watch/collector/console.hpp"
#include "watch/collector/cuda_start.hpp"
#include "watch/collector/events_left.hpp"
#include "watch/collector/own_record.hpp"
#include "watch/collector/ranks.hpp"
#include "watch/collector/replay.hpp"
#include "watch/collector/stoppages.hpp"
#include "watch/collector/wall_clock.hpp"
#include "watch/journal/ring.hpp"

namespace plainfault::watch {

/// What the processes of a run share.
struct Run {
  [[nodiscard]] bool found_fault() const {
    return kernel_lost_context || python_could_not_raise || accesses.found_fault();
  }

  const RunOptions& options;
  Code code;
  Console console;
  std::int64_t start = journal::now();
  pid_t program = 0;
  std::string host;
  Accesses accesses{options.suppressions};
  EventsLeft events_left{};
  CudaStart cuda_start{};
  bool kernel_lost_context = false;
  bool python_could_not_raise = false;
  bool injected = false;  ///< Whether --fail-allocation has failed one.
  /// The wall clock at `start`. An event's `seconds` plus this is a fault's `time`.
  double start_time = wall_clock();
  Ranks ranks{host, start_time};
};

/// One watched process: the reading end of its ring, and a replay for each of its devices.
class Process {
 public:
  /// Null if the ring cannot be attached.
  static std::unique_ptr<Process> accept(Run& run, pid_t pid, int ring);

  Process(Run& run, pid_t pid, int ring_id, journal::Ring* ring);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Whether it has not yet exited or replaced its program.
  [[nodiscard]] bool running() const;

  /// Whether it has called exit(), or returned from main().
  [[nodiscard]] bool exited() const { return ring_->exited != 0; }

  [[nodiscard]] bool uses_pytorch() const { return own_record_.is_given(); }

  [[nodiscard]] bool is_program() const { return pid_ == run_.program; }

  /// Acts on all that it has written, and gives whether there was anything.
  bool read();

  /// Reads the rest, once it has ended or the run has.
  void finish();

  /// The sites' stacks are deferred: see Code::places_of().
  void add_to(Record& record);

 private:
  void take(double seconds, journal::Event& event);
  void play_backlog(std::size_t keep);
  void play(double seconds, const journal::Event& event);
  void introduce(double seconds, const journal::Started& started);
  void add_device(const journal::DeviceFound& device);
  void add_access(double seconds, const journal::BadAccess& access);
  void add_stoppage(double seconds, const journal::Stopped& stopped);
  void end_wait(double seconds, const journal::WaitEnded& ended);
  void add_piece(const journal::RecordPiece& piece);
  [[nodiscard]] double seconds_at(std::int64_t nanoseconds) const;
  void lose(const char* reason);
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string name_if_child() const;

  Run& run_;
  pid_t pid_;
  int ring_id_;
  journal::Ring* ring_;
  std::uint64_t handled_ = 0;
  std::uint64_t events_ = 0;
  std::string program_;
  std::size_t rank_ = 0;  ///< As Ranks::introduce() numbers them.
  std::string loss_;
  AddressSpace addresses_;
  double seconds_ = 0;
  std::map<std::uint64_t, Replay> devices_;
  bool nameable_ = false;
  Backlog backlog_{addresses_};
  AddressBook book_;
  Stoppages stoppages_;
  OwnRecord own_record_;
};

}  // namespace plainfault::watch
