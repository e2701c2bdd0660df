// Everything that the driver's double knows. One lock guards all of it.
#pragma once

// NVIDIA's header then declares every variant of a function, and so checks each definition.
#define __CUDA_API_VERSION_INTERNAL
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "doubles/cuda/driver/control.hpp"
#include "doubles/cuda/driver/image.hpp"
#include "doubles/cuda/driver/settings.hpp"

namespace cuda_double {

using Clock = std::chrono::steady_clock;

/// Ends the call with `status`.
inline void require(bool condition, CUresult status = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw status;
}

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// The live objects of one type, by their handles.
template <class Object>
struct Handles {
  std::unordered_map<const void*, std::shared_ptr<Object>> live;

  Object* add(Object object = {}) {
    const auto made = std::make_shared<Object>(std::move(object));
    return live.emplace(made.get(), made).first->second.get();
  }

  const std::shared_ptr<Object>& at(const void* handle) const {
    const auto found = live.find(handle);
    require(found != live.end(), CUDA_ERROR_INVALID_HANDLE);
    return found->second;
  }

  void remove(const void* handle) { require(live.erase(handle) == 1, CUDA_ERROR_INVALID_HANDLE); }

  template <class Predicate>
  void remove_if(Predicate predicate) {
    for (auto it = live.begin(); it != live.end();) {
      it = predicate(*it->second) ? live.erase(it) : std::next(it);
    }
  }
};

/// A place in a stream, which is reached once that many items are done.
struct Position {
  std::shared_ptr<CUstream_st> stream;
  std::uint64_t count = 0;
};

/// One item of a stream's queue.
struct Work {
  enum Kind { kernel, write, wait_value, wait_stream, host, copy, set, release } kind;
  std::shared_ptr<const Entry> entry = nullptr;
  /// A programmatic dependent launch.
  bool dependent = false;
  const Fault* fault = nullptr;
  CUdeviceptr address = 0;
  std::uint32_t value = 0;
  unsigned flags = 0;
  Position awaited = {};
  std::function<void()> action = nullptr;
};

struct Launch {
  CUfunction handle = nullptr;
  std::shared_ptr<const Entry> entry;
  Shape shape = {};
  bool dependent = false;
  std::vector<char> parameters;
};

struct Capture {
  cuuint64_t id;
  CUstreamCaptureMode mode;
  std::uint64_t thread;
  CUstream origin;
  CUgraph graph;
  bool invalidated = false;
  bool ended = false;
};

struct Block {
  /// The memory of graphs and of variables is `uncharged` to the device.
  enum Kind { plain, managed, pooled, uncharged, mapped, pinned, registered } kind;
  std::size_t bytes;
  /// Null for memory that outlives contexts.
  CUcontext context;
  int device;
  unsigned flags = 0;
  CUmemoryPool pool = nullptr;
  /// The stream on which its free is queued.
  CUstream freed_on = nullptr;
  std::uint64_t id = 0;
  CUmemGenericAllocationHandle physical = 0;
};

struct Physical {
  CUmemAllocationProp properties;
  std::size_t bytes;
  unsigned references = 1;
  unsigned mappings = 0;
};

/// A module or a library.
struct Code {
  Image image;
  CUcontext context = nullptr;
  std::map<std::string, CUdeviceptr> variables;
};

}  // namespace cuda_double

struct CUstream_st : std::enable_shared_from_this<CUstream_st> {
  CUcontext context = nullptr;
  unsigned long long id = 0;
  unsigned flags = 0;
  int priority = 0;
  std::deque<cuda_double::Work> pending;
  std::uint64_t done = 0;
  /// How much of this stream the legacy stream has waited for, and the reverse.
  std::uint64_t seen_by_legacy = 0, seen_of_legacy = 0;
  bool busy = false;
  std::optional<cuda_double::Clock::time_point> hung_until;
  std::shared_ptr<cuda_double::Capture> capture;
  std::vector<CUgraphNode> dependencies;

  std::uint64_t queued() const { return done + pending.size(); }
  cuda_double::Position end() { return {shared_from_this(), queued()}; }
};

struct CUctx_st {
  int device = 0;
  bool active = false;
  unsigned flags = 0;
  unsigned long long id = 0;
  CUresult sticky = CUDA_SUCCESS;
  std::shared_ptr<CUstream_st> legacy;
  std::map<std::uint64_t, std::shared_ptr<CUstream_st>> per_thread;
  /// It includes destroyed streams that still have work.
  std::vector<std::shared_ptr<CUstream_st>> streams;
  std::map<CUlimit, std::size_t> limits;
};

struct CUevent_st {
  CUcontext context = nullptr;
  unsigned flags = 0;
  cuda_double::Position position;
  cuda_double::Clock::time_point recorded;
  std::shared_ptr<cuda_double::Capture> capture;
  std::vector<CUgraphNode> dependencies;
};

struct CUmemPoolHandle_st {
  int device = 0;
  std::size_t most = 0;
  cuuint64_t used = 0, reserved = 0, threshold = 0, most_used = 0, most_reserved = 0;
  bool destroyed = false;
};

/// A CUfunction, or with no context a CUkernel.
struct CUfunc_st {
  std::shared_ptr<cuda_double::Entry> entry;
  cuda_double::Code* code = nullptr;
  CUcontext context = nullptr;
};

struct CUgraphNode_st {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  CUgraph owner = nullptr;
  std::vector<CUgraphNode> dependencies;
  cuda_double::Launch launch;
  std::vector<void*> parameter_pointers;
  std::optional<cuda_double::Work> work;
  CUgraph child = nullptr;
};

struct CUgraph_st {
  /// Each comes after those that it depends on.
  std::vector<CUgraphNode> nodes;
  std::vector<std::shared_ptr<void>> user_objects;
};

struct CUgraphExec_st {
  struct Step {
    CUgraphNode origin;
    CUgraphNode_st node;
    bool enabled = true;
  };
  std::vector<Step> steps;
  std::vector<std::shared_ptr<void>> user_objects;
};

struct CUuserObject_st {
  std::shared_ptr<void> object;
  unsigned references = 0;
};

namespace cuda_double {

struct Device {
  CUctx_st primary;
  unsigned retained = 0;
  std::size_t used = 0;
  CUmemoryPool default_pool = nullptr, pool = nullptr;
};

struct Driver {
  std::mutex mutex;
  Settings settings = read_settings();
  bool initialized = false;
  bool forked = false;
  std::uint64_t last_id = 0, last_stream = 0;
  Device devices[2];
  std::deque<CUctx_st> created;
  std::map<CUdeviceptr, Block> blocks;
  std::map<CUdeviceptr, std::size_t> reservations;
  std::vector<std::shared_ptr<Capture>> captures;
  Handles<Physical> physical;
  Handles<CUmemPoolHandle_st> pools;
  Handles<CUstream_st> streams;
  Handles<CUevent_st> events;
  Handles<Code> code;
  Handles<CUfunc_st> functions;
  Handles<CUgraphNode_st> nodes;
  Handles<CUgraph_st> graphs;
  Handles<CUgraphExec_st> executables;
  Handles<CUuserObject_st> user_objects;
};

/// It is never destroyed, since programs call the driver from their exit handlers.
extern Driver& driver;

struct Thread {
  static constexpr int deepest = 64;
  CUcontext stack[deepest];
  int depth;
  std::uint64_t id;
  CUstreamCaptureMode mode;
  /// Whether the present call is a _ptsz or _ptds variant.
  bool per_thread;
  bool in_host_function;
};

inline thread_local Thread this_thread;

inline std::uint64_t thread_id() {
  return this_thread.id != 0 ? this_thread.id : this_thread.id = ++driver.last_id;
}

// contexts.cpp
Device& device_at(CUdevice ordinal);
/// Refuses a context that is destroyed or lost.
CUctx_st& usable(CUcontext context);
CUctx_st& current();

// memory.cpp
/// A device maps its own memory in pages of this size.
constexpr std::size_t page_bytes = 2 << 20;
void charge(int device, std::size_t bytes);
CUdeviceptr add_block(Block block, CUdeviceptr address = 0);
void remove_block(CUdeviceptr address);
/// The block that holds all of the range, or null.
std::pair<const CUdeviceptr, Block>* find_block(CUdeviceptr address, std::size_t bytes = 1);
/// Whether work in `context` may touch the range, which may span several mappings.
bool reachable(CUcontext context, CUdeviceptr address, std::size_t bytes);

// interpreted.cpp
void interpret(Code& code);

// pools.cpp
void trim_pools();

// queue.cpp
/// The context of the kernel that is running.
inline CUcontext running = nullptr;
std::shared_ptr<CUstream_st> make_stream(CUctx_st& context, unsigned flags);
CUstream_st& resolve(CUstream handle);
/// Queues `work`, or adds it to the graph that is being captured.
void submit(CUstream_st& stream, Work work);
void order_with_legacy(CUstream_st& stream);
/// Runs what it can without waiting, and says whether `position` is reached.
bool poll(const Position& position);
void wait_for(const Position& position);
void wait_for(CUctx_st& context);

// launches.cpp
template <class Config>
Shape shape_of(const Config& config) {
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes};
}
Launch prepare(CUfunction function, CUcontext context, const Shape& shape, void** parameters,
               void** extra, bool keep_parameters);
Work work_of(const Launch& launch);

// captures.cpp
/// What a call that is potentially unsafe during a capture does first.
void unsafe_during_capture();
/// Refuses, and invalidates the capture, if `stream` is in one.
void refuse_captured(CUstream_st& stream);
void refuse_implicit(CUstream_st& stream, bool invalidate);
CUgraphNode_st& capture_node(CUstream_st& stream, CUgraphNodeType type);

// graphs.cpp
CUgraphNode_st& add_node(CUgraph graph, CUgraphNodeType type, std::vector<CUgraphNode> after);
CUgraph clone(CUgraph graph);
void destroy(CUgraph graph);

}  // namespace cuda_double
