#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <plainfault/fault/fault.hpp>
#include <plainfault/memory/snapshot.hpp>
#include <plainfault/record/file_error.hpp>
#include <string>
#include <vector>

namespace plainfault {

/// An access that `plainfault run` found to be out of bounds.
struct AccessBounds {
  std::int64_t index = 0;       ///< Of the first element that it touched,
  std::int64_t last_index = 0;  ///< and of the last.
  std::uint64_t size = 0;       ///< The buffer's whole elements.
  std::uint64_t element_bytes = 0;
  std::uint64_t buffer_bytes = 0;
  std::uint64_t access_bytes = 0;
  std::uint64_t last_launch = 0;  ///< Above the launch's number if repeats were counted with it.
  std::optional<Frame> launched_from;
  std::optional<Frame> allocated_from;
};

/// The elements of a tensor that an operator of PyTorch's could not take.
struct BadElements {
  std::string operand;
  std::optional<std::int64_t> size;  ///< What they must fit, such as an axis or the classes.
  std::vector<std::vector<std::int64_t>> positions;  ///< One for each of the check's `values`.
};

/// Where the values of a PyTorch program first stopped being finite.
struct NotFinite {
  /// A tensor that the operation was given.
  struct Input {
    std::string name;
    std::string dtype;
    std::vector<std::int64_t> shape;
    std::optional<double> least;  ///< Of its finite elements, if it has any.
    std::optional<double> greatest;
  };

  std::string cause;      ///< Such as "overflow", "masked_row" or "weight".
  std::string operation;  ///< Empty if `tensor` was already bad, or if none was found.
  std::string tensor;
  std::string module;
  bool backward = false;
  std::uint64_t step = 0;  ///< From 1.

  std::string dtype;  ///< From here on, of the operation's result, or of `tensor`.
  std::vector<std::int64_t> shape;
  std::uint64_t nans = 0;
  std::uint64_t infinities = 0;
  std::vector<std::int64_t> position;  ///< Of the first, in row-major order.
  std::vector<Input> inputs;
};

/// A device that was lost, or a wait that went on too long, and the work that was unfinished then.
struct Stoppage {
  /// A kernel's argument, or an address inside one that is a struct.
  struct Argument {
    std::uint32_t number = 0;  ///< From 1.
    std::string type;
    std::optional<std::uint64_t> byte;  ///< Where in a struct.
    std::string value;
    /// What it pointed to at the launch: "live", "freed", "cached" (by a pool, and in no block),
    /// "null", "zero" (which may be no pointer) or "unknown". Empty if it is no pointer.
    std::string state;
    std::string label;
    std::uint64_t offset = 0;  ///< Into that allocation,
    std::uint64_t bytes = 0;   ///< and its size.
    std::optional<Frame> allocated_from;
    std::optional<Frame> freed_from;
  };

  struct Work {
    std::string kind;  ///< "launch", "submission" or "call".
    std::string name;
    std::string signature;     ///< A C++ kernel's whole name.
    std::uint64_t number = 0;  ///< Among its process's launches, or submissions.
    std::string queue;
    std::vector<std::string> labels;
    std::vector<std::uint64_t> global_size;  ///< On CUDA, the grid,
    std::vector<std::uint64_t> local_size;   ///< and the block.
    std::uint64_t shared_bytes = 0;
    std::vector<Argument> arguments;
    std::vector<Frame> stack;
    bool in_graph = false;  ///< Then `number` is the graph's, and `stack` is that of the capture.
    std::optional<Frame> replayed_from;
  };

  std::string cause;  ///< "kernel" if the driver blames one, "device" or "wait".
  std::string api;
  std::string what;  ///< Such as "an illegal address".
  std::string call;  ///< That waited, or that gave `error`.
  std::string error;
  std::int64_t code = 0;
  std::optional<Frame> called_from;
  double seconds = 0;                 ///< How long it had waited,
  std::optional<double> ended_after;  ///< and how long it did in all, if it ended.
  std::vector<Work> work;             ///< If there are several, any may be the cause.
  bool has_unlisted = false;          ///< Whether work that is not listed may be too.
};

/// A failure of any kind. What does not apply is empty.
struct RecordedFault {
  std::string kind;     ///< Such as "check", "out_of_bounds", "device" or "allocation".
  std::string message;  ///< The cause, in one line.
  std::string details;  ///< The lines of evidence that follow it.
  std::uint64_t count = 1;
  std::string process;

  std::string launch;  ///< The label of the launch in which a check failed.
  std::string kernel;  ///< The name of the kernel that went out of bounds.
  std::string file;
  std::string function;
  std::optional<std::uint32_t> line;
  std::string access;  ///< "read" or "write".
  std::string buffer;

  std::string verdict;
  std::optional<std::uint64_t> bytes;
  std::optional<std::uint64_t> ledger;  ///< An index into Record::ledgers,
  std::optional<double> seconds;        ///< and a time on that ledger's timeline.

  // What `message` and `details` say, as fields.
  std::optional<Fault> check;  ///< Also for "out_of_bounds": the first launch that failed.
  std::optional<AccessBounds> bounds;
  std::string source;  ///< The text of `line`, as the kernel was built.
  std::optional<MemoryEvidence> evidence;
  std::optional<DeviceFailure> device;
  std::optional<std::uint64_t> dropped;  ///< These three are as in FaultReport.
  std::optional<bool> dropped_is_exact;
  std::optional<bool> skipped;
  std::optional<BadElements> elements;
  std::optional<NotFinite> not_finite;
  std::optional<Stoppage> stoppage;
  std::optional<bool> count_is_exact;  ///< For a kernel's fault. False if it happened more often.

  std::optional<double> time;  ///< Of the first, in seconds since the epoch by its machine's clock.
  std::optional<bool> fatal;   ///< Whether it ended its process.
};

/// One ledger. Its faults are among the record's.
struct RecordedLedger : MemorySnapshot {
  std::string process;
};

/// A program that `plainfault run` started, or a rank that the program started, with its children.
/// Times are in seconds since the epoch, by the clock of `host`.
struct RecordedProcess {
  std::string host;
  std::vector<std::string> names;  ///< As the `process` of its faults and ledgers.

  std::string launcher;  ///< What gave it a rank: "torchrun", "mpirun" or "srun".
  std::string job;       ///< The same in all ranks of a job. Two jobs may share it.
  std::optional<std::uint32_t> rank;
  std::optional<std::uint32_t> world_size;
  std::optional<std::uint32_t> restarts;  ///< How many its launcher had counted.

  double started = 0;
  std::optional<double> stopped;  ///< When it was first sent a signal to stop, if that was seen.
  std::optional<double> ended;    ///< Empty if it still ran when the record was saved.
  std::optional<std::uint32_t> exit_status;  ///< Both are empty if how it ended is not known.
  std::optional<std::uint32_t> signal;
};

/// One `plainfault run` in a job of many ranks.
struct RecordedRun {
  RecordedProcess program;
  std::vector<RecordedProcess> ranks;  ///< Those that the program started, as torchrun does.
  double saved = 0;                    ///< When the record was.
};

/// What happened in one run, or in several that were merged.
struct Record {
  /// A program that was not checked, or only in part.
  struct Gap {
    std::vector<std::string> kernels;
    std::string reason;
  };

  struct Programs {
    std::uint64_t checked = 0;
    std::uint64_t unchecked = 0;
    std::string reasons{};    ///< Lines that each name an unchecked program, and say why.
    std::vector<Gap> gaps{};  ///< The same, as fields.
  };

  /// `process` tells processes and machines apart, as in "node3:4711". It may be empty.
  void add(MemorySnapshot snapshot, const std::string& process = {});
  void add(const FaultReport& report, const std::string& process = {});

  /// Appends another record. Its parts that name no process get `process`.
  void merge(Record other, const std::string& process = {});

  std::vector<RecordedFault> faults;
  Programs programs;
  std::vector<RecordedLedger> ledgers;
  std::vector<RecordedRun> runs{};
};

/// Writes it atomically: the file holds its old contents or the whole record. Throws FileError.
void save_record(const Record& saved, const std::filesystem::path& file);

/// Throws FileError.
[[nodiscard]] Record load_record(const std::filesystem::path& file);

/// The text that a person reads, with control characters escaped and no final newline.
[[nodiscard]] std::string to_string(const RecordedFault& fault);
[[nodiscard]] std::string to_string(const RecordedLedger& ledger);
[[nodiscard]] std::string to_string(const Record& record);

}  // namespace plainfault
