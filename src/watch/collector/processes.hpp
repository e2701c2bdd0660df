#pragma once

#include <list>

#include "watch/collector/process.hpp"
#include "watch/collector/summary.hpp"

namespace plainfault::watch {

/// All the processes of a run: those that run, and what is kept of those that have ended.
class Processes {
 public:
  /// Rings are offered on `socket`, with `secret`.
  Processes(Run& run, int socket, std::string secret)
      : run_(run), socket_(socket), secret_(std::move(secret)) {}

  /// Takes in new processes and new events, and gives whether there was any event.
  bool read();

  [[nodiscard]] bool any_running() const { return !running_.empty(); }

  /// Reads the rest, once the program has ended with `status`.
  Ending finish(std::optional<int> status);

  /// The sites' stacks are deferred: see Code::places_of().
  void add_to(Record& record);

 private:
  using Running = std::list<std::unique_ptr<Process>>;

  struct Ended {
    Record record;
    bool is_program;
    bool exited;
    bool uses_pytorch;
  };

  void accept_rings();
  bool read_rings();
  Running::iterator retire(Running::iterator process);

  Run& run_;
  int socket_;
  std::string secret_;
  Running running_;
  std::list<Ended> ended_;
  Ending ending_;
};

}  // namespace plainfault::watch
