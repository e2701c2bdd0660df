// Streams, events and graphs, whose handles are the driver's.
#include "doubles/cuda/runtime/call.hpp"

using namespace cuda_double;

API(cudaStreamCreate, context, (cudaStream_t * stream), { DRIVER(cuStreamCreate, stream, 0); })
API(cudaStreamCreateWithFlags, context, (cudaStream_t * stream, unsigned flags),
    { DRIVER(cuStreamCreate, stream, flags); })
API(cudaStreamCreateWithPriority, context, (cudaStream_t * stream, unsigned flags, int priority),
    { DRIVER(cuStreamCreateWithPriority, stream, flags, priority); })
API(cudaStreamDestroy, init, (cudaStream_t stream), { DRIVER(cuStreamDestroy, stream); })
API(cudaStreamGetDevice, context, (cudaStream_t stream, int* device),
    { DRIVER(cuStreamGetDevice, stream, device); })
API(cudaStreamGetPriority, context, (cudaStream_t stream, int* priority),
    { DRIVER(cuStreamGetPriority, stream, priority); })
API(cudaStreamQuery, context, (cudaStream_t stream), { DRIVER(cuStreamQuery, stream); })
API(cudaStreamSynchronize, context, (cudaStream_t stream), { DRIVER(cuStreamSynchronize, stream); })
API(cudaStreamWaitEvent, context, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
    { DRIVER(cuStreamWaitEvent, stream, event, flags); })
API(cudaLaunchHostFunc, context, (cudaStream_t stream, cudaHostFn_t function, void* data),
    { DRIVER(cuLaunchHostFunc, stream, function, data); })

API(cudaEventCreate, context, (cudaEvent_t * event), { DRIVER(cuEventCreate, event, 0); })
API(cudaEventCreateWithFlags, context, (cudaEvent_t * event, unsigned flags),
    { DRIVER(cuEventCreate, event, flags); })
API(cudaEventDestroy, init, (cudaEvent_t event), { DRIVER(cuEventDestroy, event); })
API(cudaEventRecord, context, (cudaEvent_t event, cudaStream_t stream),
    { DRIVER(cuEventRecord, event, stream); })
API(cudaEventRecordWithFlags, context, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
    { DRIVER(cuEventRecordWithFlags, event, stream, flags); })
API(cudaEventQuery, init, (cudaEvent_t event), { DRIVER(cuEventQuery, event); })
API(cudaEventSynchronize, init, (cudaEvent_t event), { DRIVER(cuEventSynchronize, event); })
API(cudaEventElapsedTime, init, (float* milliseconds, cudaEvent_t start, cudaEvent_t end),
    { DRIVER(cuEventElapsedTime, milliseconds, start, end); })

API(cudaThreadExchangeStreamCaptureMode, init, (cudaStreamCaptureMode * mode),
    { DRIVER(cuThreadExchangeStreamCaptureMode, as<CUstreamCaptureMode>(mode)); })
API(cudaStreamBeginCapture, context, (cudaStream_t stream, cudaStreamCaptureMode mode),
    { DRIVER(cuStreamBeginCapture, stream, static_cast<CUstreamCaptureMode>(mode)); })
API(cudaStreamEndCapture, context, (cudaStream_t stream, cudaGraph_t* graph),
    { DRIVER(cuStreamEndCapture, stream, graph); })
API(cudaStreamIsCapturing, context, (cudaStream_t stream, cudaStreamCaptureStatus* status),
    { DRIVER(cuStreamIsCapturing, stream, as<CUstreamCaptureStatus>(status)); })

API(cudaStreamGetCaptureInfo, context,
    (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
     cudaGraph_t* graph, const cudaGraphNode_t** dependencies, const cudaGraphEdgeData** edges,
     size_t* count),
    {
      DRIVER(cuStreamGetCaptureInfo, stream, as<CUstreamCaptureStatus>(status), as<cuuint64_t>(id),
             graph, dependencies, as<const CUgraphEdgeData*>(edges), count);
    })

API(cudaGraphGetNodes, init, (cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count),
    { DRIVER(cuGraphGetNodes, graph, nodes, count); })
API(cudaGraphInstantiateWithFlags, context,
    (cudaGraphExec_t * out, cudaGraph_t graph, unsigned long long flags),
    { DRIVER(cuGraphInstantiateWithFlags, out, graph, flags); })
API(cudaGraphInstantiate, nothing,
    (cudaGraphExec_t * out, cudaGraph_t graph, unsigned long long flags),
    { check(cudaGraphInstantiateWithFlags(out, graph, flags)); })
API(cudaGraphLaunch, context, (cudaGraphExec_t executable, cudaStream_t stream),
    { DRIVER(cuGraphLaunch, executable, stream); })
API(cudaGraphDestroy, init, (cudaGraph_t graph), { DRIVER(cuGraphDestroy, graph); })
API(cudaGraphExecDestroy, init, (cudaGraphExec_t executable),
    { DRIVER(cuGraphExecDestroy, executable); })

API(cudaUserObjectCreate, init,
    (cudaUserObject_t * out, void* pointer, cudaHostFn_t destroy, unsigned count, unsigned flags),
    { DRIVER(cuUserObjectCreate, out, pointer, destroy, count, flags); })
API(cudaUserObjectRelease, init, (cudaUserObject_t object, unsigned count),
    { DRIVER(cuUserObjectRelease, object, count); })
API(cudaGraphRetainUserObject, init,
    (cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags),
    { DRIVER(cuGraphRetainUserObject, graph, object, count, flags); })
