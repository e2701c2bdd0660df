// Streams, events, and work that is not a kernel or a copy.
#include <algorithm>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

void create(CUstream* out, unsigned flags, int priority) {
  require(out != nullptr && flags <= CU_STREAM_NON_BLOCKING);
  const auto stream = make_stream(current(), flags);
  stream->priority = std::clamp(priority, -5, 0);
  driver.streams.live[*out = stream.get()] = stream;
}

CUstream_st& uncaptured(CUstream handle) {
  CUstream_st& stream = resolve(handle);
  refuse_captured(stream);
  return stream;
}

Position end_of(CUstream handle) {
  CUstream_st& stream = uncaptured(handle);
  unsafe_during_capture();
  if (&stream == stream.context->legacy.get()) order_with_legacy(stream);
  return stream.end();
}

CUevent_st& event_at(CUevent handle) {
  usable(driver.events.at(handle)->context);
  return *handle;
}

/// It has no stream if the event was never recorded.
Position position_of(CUevent handle) {
  const CUevent_st& event = event_at(handle);
  if (event.capture) {
    event.capture->invalidated = true;
    throw CUDA_ERROR_CAPTURED_EVENT;
  }
  unsafe_during_capture();
  return event.position;
}

CUresult query(const Position& position) {
  return !position.stream || poll(position) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

void record(CUevent handle, CUstream_st& stream) {
  CUevent_st& event = event_at(handle);
  require(event.context == stream.context, CUDA_ERROR_INVALID_HANDLE);
  if (!stream.capture) order_with_legacy(stream);
  event.position = stream.end();
  event.recorded = Clock::now();
  event.capture = stream.capture;
  event.dependencies = stream.dependencies;
  if (driver.settings.trace >= 0) trace("record " + std::to_string(stream.id));
}

void wait_for_event(CUstream_st& stream, const CUevent_st& event) {
  if (event.capture) {
    require(!event.capture->ended);
    require(&stream != stream.context->legacy.get(), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    require(!stream.capture || stream.capture == event.capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    stream.capture = event.capture;
    for (CUgraphNode node : event.dependencies) {
      auto& known = stream.dependencies;
      if (std::count(known.begin(), known.end(), node) == 0) known.push_back(node);
    }
  } else if (event.position.stream) {
    require(!stream.capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    Work work = {Work::wait_stream};
    work.awaited = event.position;
    submit(stream, std::move(work));
  }
}

void give_elapsed(float* milliseconds, CUevent start, CUevent end) {
  for (CUevent event : {start, end}) {
    require(position_of(event).stream && (event->flags & CU_EVENT_DISABLE_TIMING) == 0,
            CUDA_ERROR_INVALID_HANDLE);
    require(poll(position_of(event)), CUDA_ERROR_NOT_READY);
  }
  give(milliseconds,
       std::chrono::duration<float, std::milli>(end->recorded - start->recorded).count());
}

void submit_on_word(Work::Kind kind, CUstream handle, CUdeviceptr address, cuuint32_t value,
                    unsigned flags) {
  CUstream_st& stream = resolve(handle);
  require(address % sizeof value == 0 && reachable(stream.context, address, sizeof value));
  require(kind != Work::write || flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
  submit(stream, {kind, nullptr, false, nullptr, address, value, flags});
}

void submit_host(CUstream_st& stream, std::function<void()> function) {
  Work work = {Work::host};
  work.action = std::move(function);
  submit(stream, std::move(work));
}

}  // namespace

API(cuStreamCreate, context, (CUstream * stream, unsigned flags), { create(stream, flags, 0); })
API(cuStreamCreateWithPriority, context, (CUstream * stream, unsigned flags, int priority),
    { create(stream, flags, priority); })
API(cuStreamDestroy, init, (CUstream stream), { driver.streams.remove(stream); })
API(cuStreamDestroy_v2, init, (CUstream stream), { driver.streams.remove(stream); })

STREAM_API(cuStreamGetCtx, (CUstream stream, CUcontext* context),
           { give(context, resolve(stream).context); })
STREAM_API(cuStreamGetCtx_v2, (CUstream stream, CUcontext* context, CUgreenCtx* green), {
  give_if_asked(context, resolve(stream).context);
  give_if_asked(green, nullptr);
})
STREAM_API(cuStreamGetFlags, (CUstream stream, unsigned* flags),
           { give(flags, resolve(stream).flags); })
STREAM_API(cuStreamGetPriority, (CUstream stream, int* priority),
           { give(priority, resolve(stream).priority); })
// The documentation does not promise that these two are allowed during a capture.
STREAM_API(cuStreamGetId, (CUstream stream, unsigned long long* id),
           { give(id, uncaptured(stream).id); })
STREAM_API(cuStreamGetDevice, (CUstream stream, CUdevice* device),
           { give(device, uncaptured(stream).context->device); })

STREAM_API(cuStreamQuery, (CUstream stream), { return query(end_of(stream)); })
STREAM_API(cuStreamSynchronize, (CUstream stream), { wait_for(end_of(stream)); })
STREAM_API(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned),
           { wait_for_event(resolve(stream), event_at(event)); })

#define ON_WORD(name, kind)                                                                  \
  STREAM_API(name, (CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags), \
             { submit_on_word(Work::kind, stream, address, value, flags); })

ON_WORD(cuStreamWriteValue32, write)
ON_WORD(cuStreamWriteValue32_v2, write)
ON_WORD(cuStreamWaitValue32, wait_value)
ON_WORD(cuStreamWaitValue32_v2, wait_value)

STREAM_API(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void* data),
           { submit_host(resolve(stream), [=] { function(data); }); })
STREAM_API(cuStreamAddCallback, (CUstream stream, CUstreamCallback callback, void* data, unsigned),
           { submit_host(uncaptured(stream), [=] { callback(stream, CUDA_SUCCESS, data); }); })

API(cuEventCreate, context, (CUevent * event, unsigned flags), {
  give(event, driver.events.add());
  (*event)->context = &current();
  (*event)->flags = flags;
})

API(cuEventDestroy, init, (CUevent event), { driver.events.remove(event); })
API(cuEventDestroy_v2, init, (CUevent event), { driver.events.remove(event); })
STREAM_API(cuEventRecord, (CUevent event, CUstream stream), { record(event, resolve(stream)); })
STREAM_API(cuEventRecordWithFlags, (CUevent event, CUstream stream, unsigned),
           { record(event, resolve(stream)); })
API(cuEventQuery, init, (CUevent event), { return query(position_of(event)); })

API(cuEventSynchronize, init, (CUevent event), {
  if (const Position position = position_of(event); position.stream) wait_for(position);
})

API(cuEventElapsedTime, init, (float* milliseconds, CUevent start, CUevent end),
    { give_elapsed(milliseconds, start, end); })
API(cuEventElapsedTime_v2, init, (float* milliseconds, CUevent start, CUevent end),
    { give_elapsed(milliseconds, start, end); })
