// Capturing a stream into a graph, and the calls that a capture forbids.
#include <algorithm>
#include <set>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

void begin(CUstream_st& stream, CUstreamCaptureMode mode) {
  require(&stream != stream.context->legacy.get(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE);
  stream.capture = driver.captures.emplace_back(std::make_shared<Capture>(
      Capture{++driver.last_id, mode, thread_id(), &stream, driver.graphs.add()}));
}

bool all_joined(const CUstream_st& origin) {
  std::set<CUgraphNode> joined(origin.dependencies.begin(), origin.dependencies.end());
  const auto& nodes = origin.capture->graph->nodes;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (joined.count(*node) == 0) return false;
    joined.insert((*node)->dependencies.begin(), (*node)->dependencies.end());
  }
  return true;
}

CUresult end(CUstream_st& stream, CUgraph* out) {
  const std::shared_ptr<Capture> capture = stream.capture;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  require(capture->origin == &stream, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == thread_id(),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  const CUresult status = capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                          : all_joined(stream) ? CUDA_SUCCESS
                                               : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  for (const auto& member : stream.context->streams) {
    if (member->capture != capture) continue;
    member->capture = nullptr;
    member->dependencies.clear();
  }
  capture->ended = true;
  driver.captures.erase(std::find(driver.captures.begin(), driver.captures.end(), capture));
  if (status != CUDA_SUCCESS) destroy(capture->graph);
  give_if_asked(out, status == CUDA_SUCCESS ? capture->graph : nullptr);
  return status;
}

void describe(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id = nullptr,
              CUgraph* graph = nullptr, const CUgraphNode** dependencies = nullptr,
              std::size_t* count = nullptr) {
  CUstream_st& stream = resolve(handle);
  refuse_implicit(stream, false);
  give(status, !stream.capture               ? CU_STREAM_CAPTURE_STATUS_NONE
               : stream.capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                             : CU_STREAM_CAPTURE_STATUS_ACTIVE);
  if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
  give_if_asked(id, stream.capture->id);
  give_if_asked(graph, stream.capture->graph);
  give_if_asked(dependencies, stream.dependencies.data());
  give_if_asked(count, stream.dependencies.size());
}

}  // namespace

void cuda_double::unsafe_during_capture() {
  if (driver.captures.empty() || this_thread.mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  bool allowed = true;
  for (const auto& capture : driver.captures) {
    const bool forbids = capture->thread == thread_id()
                             ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                   this_thread.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    capture->invalidated |= forbids;
    allowed &= !forbids;
  }
  require(allowed, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void cuda_double::refuse_captured(CUstream_st& stream) {
  if (!stream.capture) return;
  stream.capture->invalidated = true;
  throw CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

void cuda_double::refuse_implicit(CUstream_st& stream, bool invalidate) {
  if (driver.captures.empty() || &stream != stream.context->legacy.get()) return;
  for (const auto& other : stream.context->streams) {
    if (!other->capture || other->flags == CU_STREAM_NON_BLOCKING) continue;
    other->capture->invalidated |= invalidate;
    throw CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  }
}

CUgraphNode_st& cuda_double::capture_node(CUstream_st& stream, CUgraphNodeType type) {
  require(!stream.capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  CUgraphNode_st& node = add_node(stream.capture->graph, type, stream.dependencies);
  stream.dependencies = {&node};
  return node;
}

API(cuThreadExchangeStreamCaptureMode, init, (CUstreamCaptureMode * mode), {
  require(mode != nullptr && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  std::swap(*mode, this_thread.mode);
})

STREAM_API(cuStreamBeginCapture, (CUstream stream),
           { begin(resolve(stream), CU_STREAM_CAPTURE_MODE_GLOBAL); })
STREAM_API(cuStreamBeginCapture_v2, (CUstream stream, CUstreamCaptureMode mode),
           { begin(resolve(stream), mode); })
STREAM_API(cuStreamEndCapture, (CUstream stream, CUgraph* graph),
           { return end(resolve(stream), graph); })
STREAM_API(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus* status),
           { describe(stream, status); })
STREAM_API(cuStreamGetCaptureInfo, (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id),
           { describe(stream, status, id); })
STREAM_API(cuStreamGetCaptureInfo_v2,
           (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
            const CUgraphNode** dependencies, size_t* count),
           { describe(stream, status, id, graph, dependencies, count); })
STREAM_API(cuStreamGetCaptureInfo_v3,
           (CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
            const CUgraphNode** dependencies, const CUgraphEdgeData** edges, size_t* count),
           {
             static const CUgraphEdgeData ordinary[1024] = {};
             describe(stream, status, id, graph, dependencies, count);
             give_if_asked(edges, ordinary);
           })
