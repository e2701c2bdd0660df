// Work runs as late as it may: when it is waited for or asked about, or when a queue is full.
#include <algorithm>
#include <thread>

#include "doubles/cuda/driver/state.hpp"

namespace cuda_double {
namespace {

constexpr std::size_t queue_depth = 1024;

struct Kind {
  const char* name;
  CUgraphNodeType node;
};

constexpr Kind kinds[] = {{"kernel", CU_GRAPH_NODE_TYPE_KERNEL},
                          {"write", CU_GRAPH_NODE_TYPE_BATCH_MEM_OP},
                          {"wait_value", CU_GRAPH_NODE_TYPE_BATCH_MEM_OP},
                          {"wait_stream", CU_GRAPH_NODE_TYPE_WAIT_EVENT},
                          {"host", CU_GRAPH_NODE_TYPE_HOST},
                          {"copy", CU_GRAPH_NODE_TYPE_MEMCPY},
                          {"set", CU_GRAPH_NODE_TYPE_MEMSET},
                          {"release", CU_GRAPH_NODE_TYPE_MEM_FREE}};

void trace_work(const char* verb, const CUstream_st& stream, const Work& work) {
  if (driver.settings.trace < 0) return;
  std::string line = verb + (" " + std::to_string(stream.id)) + " " + kinds[work.kind].name;
  if (work.kind == Work::kernel)
    line += " " + work.entry->name + (work.dependent ? " dependent" : "");
  if (work.kind == Work::write) line += " " + std::to_string(work.value);
  trace(line);
}

/// Lets other threads call the driver while it lives.
struct Unlocked {
  Unlocked() { driver.mutex.unlock(); }
  ~Unlocked() { driver.mutex.lock(); }
};

bool satisfied(const Work& work, std::uint32_t found) {
  switch (work.flags & 3) {
    case CU_STREAM_WAIT_VALUE_GEQ:
      return static_cast<std::int32_t>(found - work.value) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ:
      return found == work.value;
    case CU_STREAM_WAIT_VALUE_AND:
      return (found & work.value) != 0;
    default:
      return ~(found | work.value) != 0;
  }
}

bool advance(CUstream_st& stream, std::uint64_t count);

bool run_kernel(CUstream_st& stream, const Work& work) {
  if (work.fault != nullptr) {
    const std::chrono::duration<double> hang(work.fault->hang_seconds);
    if (!stream.hung_until) {
      stream.hung_until = Clock::now() + std::chrono::duration_cast<Clock::duration>(hang);
    }
    if (Clock::now() < *stream.hung_until) return false;
    stream.hung_until.reset();
    stream.context->sticky = static_cast<CUresult>(work.fault->error);
  }
  if (work.action) work.action();
  return true;
}

bool run_on_word(CUstream_st& stream, const Work& work) {
  auto* word = reinterpret_cast<std::uint32_t*>(work.address);
  if (!reachable(stream.context, work.address, sizeof *word)) {
    stream.context->sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  } else if (work.kind == Work::write) {
    __atomic_store_n(word, work.value, __ATOMIC_RELEASE);
  } else {
    return satisfied(work, __atomic_load_n(word, __ATOMIC_ACQUIRE));
  }
  return true;
}

/// Runs the first item, unless it cannot end yet.
bool step(CUstream_st& stream) {
  if (stream.pending.empty() || stream.busy || stream.context->sticky != CUDA_SUCCESS) return false;
  const Work& work = stream.pending.front();
  bool ended = true;
  stream.busy = true;
  if (work.kind == Work::kernel) {
    running = stream.context;
    ended = run_kernel(stream, work);
  } else if (work.kind == Work::write || work.kind == Work::wait_value) {
    ended = run_on_word(stream, work);
  } else if (work.kind == Work::wait_stream) {
    ended = advance(*work.awaited.stream, work.awaited.count);
    if (!ended && stream.context->sticky == CUDA_SUCCESS) {
      stream.context->sticky = work.awaited.stream->context->sticky;
    }
  } else if (work.kind == Work::host) {
    const Unlocked unlocked;
    this_thread.in_host_function = true;
    work.action();
    this_thread.in_host_function = false;
  } else {
    work.action();
  }
  stream.busy = false;
  if (!ended) return false;
  const bool failed = stream.context->sticky != CUDA_SUCCESS;
  trace_work(failed ? "fail" : "run", stream, work);
  if (failed) return false;
  stream.pending.pop_front();
  ++stream.done;
  return true;
}

bool advance(CUstream_st& stream, std::uint64_t count) {
  while (stream.done < count && step(stream)) {
  }
  return stream.done >= count || stream.pending.empty();
}

/// Gives each of the context's streams one turn.
bool take_turns(CUctx_st& context) {
  bool moved = false;
  // By index, since another thread may add a stream while a host function runs.
  for (std::size_t i = 0; i < context.streams.size(); ++i) {
    if (context.streams[i]->pending.empty()) continue;
    const auto stream = context.streams[i];
    moved |= step(*stream);
  }
  return moved;
}

// While one stream is stuck, all the others get on.
bool run_others() {
  bool moved = false;
  for (Device& device : driver.devices) moved |= take_turns(device.primary);
  for (std::size_t i = 0; i < driver.created.size(); ++i) moved |= take_turns(driver.created[i]);
  return moved;
}

void pause() {
  const Unlocked unlocked;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void finish(const Position& position) {
  while (!poll(position)) pause();
}

void push(CUstream_st& stream, Work&& work) {
  trace_work("queue", stream, work);
  stream.pending.push_back(std::move(work));
}

void follow(CUstream_st& stream, CUstream_st& other, std::uint64_t& seen) {
  if (other.pending.empty() || seen == other.queued()) return;
  seen = other.queued();
  Work work = {Work::wait_stream};
  work.awaited = other.end();
  push(stream, std::move(work));
}

}  // namespace

std::shared_ptr<CUstream_st> make_stream(CUctx_st& context, unsigned flags) {
  auto& streams = context.streams;
  streams.erase(std::remove_if(streams.begin(), streams.end(),
                               [](const auto& stream) {
                                 return stream.use_count() == 1 && stream->pending.empty();
                               }),
                streams.end());
  auto stream = streams.emplace_back(std::make_shared<CUstream_st>());
  stream->context = &context;
  stream->flags = flags;
  stream->id = ++driver.last_stream;
  return stream;
}

CUstream_st& resolve(CUstream handle) {
  if (handle == nullptr) handle = this_thread.per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle == CU_STREAM_LEGACY) return *current().legacy;
  if (handle == CU_STREAM_PER_THREAD) {
    auto& stream = current().per_thread[thread_id()];
    if (!stream) stream = make_stream(current(), 0);
    return *stream;
  }
  usable(driver.streams.at(handle)->context);
  return *handle;
}

void order_with_legacy(CUstream_st& stream) {
  CUstream_st& legacy = *stream.context->legacy;
  if (&stream != &legacy) {
    if (stream.flags != CU_STREAM_NON_BLOCKING) follow(stream, legacy, stream.seen_of_legacy);
    return;
  }
  refuse_implicit(stream, true);
  for (const auto& other : stream.context->streams) {
    if (other->flags != CU_STREAM_NON_BLOCKING && other.get() != &legacy) {
      follow(legacy, *other, other->seen_by_legacy);
    }
  }
}

void submit(CUstream_st& stream, Work work) {
  if (stream.capture) {
    trace_work("capture", stream, work);
    CUgraphNode_st& node = capture_node(stream, kinds[work.kind].node);
    node.work = std::move(work);
    return;
  }
  if (stream.pending.size() >= queue_depth) {
    if (!advance(stream, stream.done + 1)) finish({stream.shared_from_this(), stream.done + 1});
    usable(stream.context);
  }
  order_with_legacy(stream);
  push(stream, std::move(work));
}

bool poll(const Position& position) {
  CUstream_st& stream = *position.stream;
  bool reached = advance(stream, position.count);
  while (!reached && stream.context->sticky == CUDA_SUCCESS && run_others()) {
    reached = advance(stream, position.count);
  }
  usable(stream.context);
  return reached;
}

void wait_for(const Position& position) {
  finish(position);
  trim_pools();
}

void wait_for(CUctx_st& context) {
  std::vector<Position> ends;
  for (const auto& stream : context.streams) {
    if (!stream->pending.empty()) ends.push_back(stream->end());
  }
  while (take_turns(context)) {
  }
  for (const Position& end : ends) finish(end);
  usable(&context);
}

}  // namespace cuda_double
