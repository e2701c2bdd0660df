#pragma once

#include <plainfault/memory/stack.hpp>

#include <map>
#include <memory>
#include <unordered_map>

#include "watch/journal/events.hpp"

namespace plainfault::tools {

/// The frames that say most about a stack.
struct Caller {
  Frame innermost;
  std::optional<Frame> with_source;  ///< If that one is in a library without source lines.
  std::vector<Frame> outer;          ///< The callers of those, as far as the code is the user's.
};

/// The programs and libraries of all processes. It resolves "places": a file's number and an offset
/// in one word, which mean the same in every process and after a library is unloaded.
class Code : public StackTracer {
 public:
  /// Frames are hidden in the loaders, and in each of these layers.
  explicit Code(const char* opencl_layers);

  /// Gives `current`.
  std::size_t capture(std::uint64_t* places) const noexcept override;
  std::vector<Frame> resolve(ListView<std::uint64_t> places) const override;

  ListView<std::uint64_t> current;

  /// Reads no interpreter's files, and not the C library.
  [[nodiscard]] Caller caller(ListView<std::uint64_t> places) const;

  /// While this is set, resolve() reads no file, and gives frames that only places_of() can read.
  /// Symbols are slow, and a summary shows few of them.
  bool deferring = false;
  [[nodiscard]] static std::vector<std::uint64_t> places_of(const std::vector<Frame>& deferred);

 private:
  friend class AddressSpace;

  enum class Role : std::uint8_t { user, hidden, c_library, interpreter };

  struct File {
    std::string path;
    Role role;
    mutable std::unique_ptr<StackTracer> symbols;
  };

  std::uint64_t number_of(const std::string& path);
  template <class Take>
  void for_each_frame(ListView<std::uint64_t> places, Take take) const;
  std::vector<Frame> frames_at(std::uint64_t place) const;

  std::vector<std::string> layers_;
  std::vector<File> files_;
  std::unordered_map<std::string, std::uint64_t> numbers_;
  mutable std::size_t open_files_ = 0;
};

/// Where one process has its files.
class AddressSpace {
 public:
  explicit AddressSpace(Code& code) : code_(code) {}

  void add(const journal::CodeFound& found);

  /// Turns addresses into places, without those in layers, loaders and the start of a thread.
  void translate(journal::Stack& stack) const;

 private:
  struct Range {
    std::uint64_t start;
    std::uint64_t bias;
    std::uint64_t file;
  };

  Code& code_;
  std::map<std::uint64_t, Range> by_end_;
};

}  // namespace plainfault::tools
