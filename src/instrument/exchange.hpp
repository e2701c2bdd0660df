// What the OpenCL layer asks of the rewriter, and what it gets back.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "instrument/prover/tree.hpp"

namespace plainfault::rewriter {

struct RewriteRequest {
  std::string source;
  std::string options;
  /// The device and its driver, so that the cache keeps them apart.
  std::string device;
  /// As __OPENCL_VERSION__ has it.
  unsigned version = 120;
  unsigned address_bits = 64;
  /// What the driver is believed to define. The rewritten source tests each belief that mattered.
  std::map<std::string, std::string> macros;
};

/// A line of the user's source.
struct Line {
  std::string file;
  unsigned number = 0;
  std::string text;
};

/// One access in the source.
struct AccessSite {
  Line line;
  std::string function;
  bool writes = false;
};

/// What a pointer can come from: a kernel's argument, a variable or a string.
struct Object {
  std::string name;
  std::uint64_t element_size = 1;
};

/// The first objects and the first site of every program. prelude.cl has the same numbers.
enum : Index { unknown_object, null_object, several_objects, first_named_object };
enum : Index { lost_pointer_site };

/// A pointer argument has two more: its object's size, and this word.
constexpr std::uint64_t placement(std::uint64_t offset_in_object, Index object) {
  return offset_in_object << 20U | object;
}

/// A rewritten kernel takes its own arguments, the channel, a tag, and then two for each pointer.
struct Kernel {
  std::string name;
  Index function = 0;
  /// By parameter; unknown_object for what is not a pointer.
  std::vector<Index> objects;
};

/// The only kernel of a rewritten program if the driver's macros are not those of the request.
inline constexpr char macros_differ_kernel[] = "pfb_macros_differ";

struct Rewritten {
  /// Why the program cannot be rewritten; empty if it was.
  std::string refusal;
  /// The macros that the source tests or uses, and leaves to the driver to define.
  std::vector<std::string> consulted;
  /// The fingerprint of each file that was looked for, found or not.
  std::map<std::string, std::uint64_t> files;

  std::string source;
  std::string options;
  /// Why some accesses are not checked.
  std::vector<std::string> gaps;
  /// The option that lets the compiler reorder this program's arithmetic, if there is one.
  std::string reordering;
  /// How many objects a work-item's table of stored pointers holds; 0 if it needs none.
  std::uint64_t kept_objects = 0;
  std::vector<Kernel> kernels;
  std::vector<AccessSite> sites;
  std::vector<Object> objects;
  Tree tree;
};

/// These bytes pass only between programs of one build, and are no stored format.
std::string encode(const RewriteRequest& request);
std::string encode(const Rewritten& rewritten);
/// Nothing if the bytes are cut or changed.
std::optional<RewriteRequest> decode_request(std::string_view bytes);
std::optional<Rewritten> decode_rewritten(std::string_view bytes);

/// The whole of a file, if it can be read.
std::optional<std::string> read_file(const std::string& path);

/// A hash of a file's content, or 0 if it cannot be read.
std::uint64_t fingerprint(const std::string& path);

}  // namespace plainfault::rewriter
