// From an address to its bytes, and the log of accesses that stray.
#include <algorithm>
#include <cstring>

#include "doubles/cuda/ptx/machine.hpp"

namespace cuda_double::ptx {
namespace {

std::string field(const char* name, std::int64_t value) {
  return ", \"" + std::string(name) + "\": " + std::to_string(value);
}

std::string triple(unsigned x, unsigned y, unsigned z) {
  return "[" + std::to_string(x) + ", " + std::to_string(y) + ", " + std::to_string(z) + "]";
}

struct Request {
  Thread& thread;
  Bits address;
  std::size_t bytes;
  Access access;

  bool is_in(Allocation range) const {
    return address - range.start <= range.bytes && bytes <= range.bytes - (address - range.start);
  }

  void log_stray(const char* space, Allocation range, bool mapped,
                 const std::string& more = "") const {
    constexpr const char* accesses[] = {"read", "write", "atomic"};
    log(thread, std::string("\"access\": \"") + accesses[static_cast<int>(access)] +
                    "\", \"space\": \"" + space + "\", \"mapped\": " + (mapped ? "true" : "false") +
                    field("offset", static_cast<std::int64_t>(address - range.start)) +
                    field("bytes", static_cast<std::int64_t>(bytes)) +
                    field("size", static_cast<std::int64_t>(range.bytes)) + more);
    if (!mapped && !thread.grid->surroundings.lenient) throw Error::illegal_address;
  }
};

std::string parameter_fields(const Function& kernel, Root root) {
  if (root == 0) return "";
  const Bits address = kernel_parameters + 8 * Bits{root - 1U};
  std::size_t index = kernel.parameters.size() - 1;
  while (kernel.parameters[index].value > address) --index;
  return field("parameter", static_cast<std::int64_t>(index)) +
         field("member", static_cast<std::int64_t>(address - kernel.parameters[index].value));
}

Place in_global(const Request& request, Root root) {
  const Grid& grid = *request.thread.grid;
  const Place place = {reinterpret_cast<char*>(request.address)};
  if (root != 0 && request.is_in(grid.allocations[root])) return place;
  const bool mapped = grid.surroundings.is_mapped(request.address, request.bytes);
  if (root != 0 || !mapped) {
    request.log_stray("global", grid.allocations[root], mapped,
                      parameter_fields(grid.kernel, root));
  }
  return mapped ? place : Place{};
}

// The window is larger than what the kernel asked for, since it comes in units.
Place in_shared(const Request& request) {
  std::vector<char>& shared = request.thread.block->shared;
  const Allocation asked = {first_shared, request.thread.grid->shared_bytes};
  const bool mapped = request.is_in({first_shared, shared.size()});
  if (!request.is_in(asked)) request.log_stray("shared", asked, mapped);
  return mapped ? Place{&shared[request.address - first_shared]} : Place{};
}

Place in_tracked(const Request& request, const char* space, Tracked& memory, Bits start) {
  if (request.is_in({start, memory.bytes.size()})) {
    return {&memory.bytes[request.address - start], &memory.roots[request.address - start]};
  }
  request.log_stray(space, {start, memory.bytes.size()}, false);
  return {};
}

}  // namespace

void log(const Thread& thread, const std::string& fields) {
  const unsigned* block = thread.block->index;
  thread.grid->surroundings.log(
      "{\"kernel\": \"" + thread.grid->kernel.name + "\", " + fields +
      ", \"block\": " + triple(block[0], block[1], block[2]) +
      ", \"thread\": " + triple(thread.index(0), thread.index(1), thread.index(2)) +
      field("ptx_line", thread.present->line) + "}");
}

Value Place::load(std::size_t offset, std::size_t size) const {
  Value value;
  if (bytes != nullptr) std::memcpy(&value.bits, bytes + offset, size);
  if (roots != nullptr) value.root = roots[offset];
  return value;
}

void Place::store(std::size_t offset, std::size_t size, Value value) const {
  if (bytes != nullptr) std::memcpy(bytes + offset, &value.bits, size);
  if (roots != nullptr) std::fill_n(roots + offset, size, value.root);
}

Place locate(Thread& thread, Space space, const Operand& address, std::size_t bytes, Access access,
             std::size_t alignment) {
  const Value pointer = thread.value(address);
  Request request = {thread, pointer.bits, bytes, access};
  if (space == Space::generic) space = address.space;
  for (const Space window : {Space::shared, Space::local, Space::param}) {
    if (space != Space::generic || request.address - window_of(window) >= window_bytes) continue;
    space = window;
    request.address -= window_of(window);
  }
  if (space == Space::shared) request.address = low_bits(request.address, 32);
  if (request.address % (alignment != 0 ? alignment : bytes) != 0) throw Error::misaligned;
  if (space == Space::generic || space == Space::global) return in_global(request, pointer.root);
  if (space == Space::shared) return in_shared(request);
  if (space == Space::param && request.address >= kernel_parameters) {
    return in_tracked(request, "param", thread.grid->parameters, kernel_parameters);
  }
  return in_tracked(request, "local", thread.local, 0);
}

}  // namespace cuda_double::ptx
