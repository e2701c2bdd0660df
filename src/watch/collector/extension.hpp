// How a folder of its own adds options, faults and lines of summary to `plainfault run`.
#pragma once

#include <sys/types.h>
#include <plainfault/memory/stack.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

namespace plainfault {
struct Record;
}

namespace plainfault::tools {

/// What a module in the program gave to layers::send_note().
struct Note {
  pid_t pid;
  std::string process;  ///< For RecordedFault::process.
  double seconds;       ///< Since the run began.
  std::string_view payload;
  std::vector<std::vector<Frame>> stacks;  ///< Without the frames of layers and loaders.
};

/// Defining one at namespace scope enrols it.
class Extension {
 public:
  explicit Extension(const char* name);
  Extension(const Extension&) = delete;
  Extension& operator=(const Extension&) = delete;
  virtual ~Extension() = default;

  /// Adds options to the command.
  virtual void declare(CLI::App& app) = 0;

  /// Called once they are parsed. What it gives to setenv(), the program inherits, and an
  /// exception stops the run with status 2. `layers` is the folder that holds the layer.
  virtual void prepare(const std::string& layers) = 0;

  // The rest are called on one thread of the collector, a process forked after prepare().

  /// Gives a message to print now, after "plainfault: error: ", or nothing for a repeat. It must
  /// have escaped the user's text. The payload comes from the program's memory, so check it.
  virtual std::string receive(const Note& note) = 0;

  /// Adds all its faults and counts so far to a new record. This may be called many times.
  virtual void add_to(Record& record) const = 0;

  /// Whole lines for the summary at exit.
  [[nodiscard]] virtual std::string summary() const = 0;

  /// Whether it found a fault that turns an exit status of 0 into that of --fault-status.
  [[nodiscard]] virtual bool found_fault() const = 0;

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] static const std::vector<Extension*>& all();

 private:
  const char* name_;
};

}  // namespace plainfault::tools
