#include <algorithm>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

CUcontext top() {
  return this_thread.depth > 0 ? this_thread.stack[this_thread.depth - 1] : nullptr;
}

void push(CUcontext context) {
  require(context != nullptr && this_thread.depth < Thread::deepest);
  this_thread.stack[this_thread.depth++] = context;
}

CUctx_st& live(CUcontext context) {
  if (context == nullptr) context = top();
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  require(context->active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *context;
}

void activate(CUctx_st& context) {
  charge(context.device, driver.settings.context_bytes);
  context.active = true;
  context.id = ++driver.last_id;
  context.legacy = make_stream(context, 0);
}

// Its memory goes with it, pinned memory included. Pools and virtual memory belong to the device.
void deactivate(CUctx_st& context) {
  if (!context.active) return;
  try {
    wait_for(context);
  } catch (CUresult) {
    // A lost context can still be destroyed.
  }
  for (auto it = driver.blocks.begin(); it != driver.blocks.end();) {
    const auto& [address, block] = *it++;
    if (block.context == &context) remove_block(address);
  }
  const auto owned = [&](const auto& object) { return object.context == &context; };
  driver.streams.remove_if(owned);
  driver.events.remove_if(owned);
  driver.functions.remove_if(owned);
  driver.code.remove_if(owned);
  for (const auto& stream : context.streams) stream->pending.clear();
  driver.devices[context.device].used -= driver.settings.context_bytes;
  const int device = context.device;
  context = {};
  context.device = device;
}

// A destroyed context's handle is used again.
void create(CUcontext* out, unsigned flags, CUdevice device) {
  device_at(device);
  const auto unused = std::find_if(driver.created.begin(), driver.created.end(),
                                   [](const CUctx_st& context) { return !context.active; });
  CUctx_st& context = unused != driver.created.end() ? *unused : driver.created.emplace_back();
  context.device = device;
  context.flags = flags;
  activate(context);
  push(&context);
  give(out, &context);
}

void destroy_context(CUcontext context) {
  require(context != nullptr);
  require(context != &driver.devices[live(context).device].primary, CUDA_ERROR_INVALID_CONTEXT);
  deactivate(*context);
  if (top() == context) --this_thread.depth;
}

void release(CUdevice ordinal) {
  Device& device = device_at(ordinal);
  require(device.retained > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--device.retained == 0) deactivate(device.primary);
}

void pop(CUcontext* out) {
  require(top() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  give_if_asked(out, top());
  --this_thread.depth;
}

void synchronize(CUctx_st& context) {
  for (const auto& stream : context.streams) refuse_captured(*stream);
  wait_for(context);
  trim_pools();
}

}  // namespace

Device& cuda_double::device_at(CUdevice ordinal) {
  require(static_cast<std::size_t>(ordinal) < driver.settings.visible.size(),
          CUDA_ERROR_INVALID_DEVICE);
  return driver.devices[ordinal];
}

CUctx_st& cuda_double::usable(CUcontext context) {
  CUctx_st& found = live(context);
  require(found.sticky == CUDA_SUCCESS, found.sticky);
  return found;
}

CUctx_st& cuda_double::current() { return usable(nullptr); }

API(cuDevicePrimaryCtxRetain, init, (CUcontext * context, CUdevice ordinal), {
  Device& device = device_at(ordinal);
  if (!device.primary.active) activate(device.primary);
  ++device.retained;
  give(context, &device.primary);
})

API(cuDevicePrimaryCtxRelease, init, (CUdevice device), { release(device); })
API(cuDevicePrimaryCtxRelease_v2, init, (CUdevice device), { release(device); })
API(cuDevicePrimaryCtxReset, init, (CUdevice device), { deactivate(device_at(device).primary); })
API(cuDevicePrimaryCtxReset_v2, init, (CUdevice device), { deactivate(device_at(device).primary); })

API(cuDevicePrimaryCtxSetFlags_v2, init, (CUdevice device, unsigned flags),
    { device_at(device).primary.flags = flags; })

API(cuDevicePrimaryCtxGetState, init, (CUdevice device, unsigned* flags, int* active), {
  give(flags, device_at(device).primary.flags);
  give(active, device_at(device).primary.active);
})

API(cuCtxCreate_v2, init, (CUcontext * context, unsigned flags, CUdevice device),
    { create(context, flags, device); })
API(cuCtxCreate_v3, init,
    (CUcontext * context, CUexecAffinityParam*, int, unsigned flags, CUdevice device),
    { create(context, flags, device); })
API(cuCtxCreate_v4, init,
    (CUcontext * context, CUctxCreateParams*, unsigned flags, CUdevice device),
    { create(context, flags, device); })
API(cuCtxDestroy, init, (CUcontext context), { destroy_context(context); })
API(cuCtxDestroy_v2, init, (CUcontext context), { destroy_context(context); })
API(cuCtxPushCurrent, init, (CUcontext context), { push(context); })
API(cuCtxPushCurrent_v2, init, (CUcontext context), { push(context); })
API(cuCtxPopCurrent, init, (CUcontext * context), { pop(context); })
API(cuCtxPopCurrent_v2, init, (CUcontext * context), { pop(context); })

API(cuCtxSetCurrent, init, (CUcontext context), {
  if (this_thread.depth > 0) --this_thread.depth;
  if (context != nullptr) push(context);
})

API(cuCtxGetCurrent, init, (CUcontext * context), { give(context, top()); })
API(cuCtxGetDevice, init, (CUdevice * device), { give(device, live(nullptr).device); })
API(cuCtxGetDevice_v2, init, (CUdevice * device, CUcontext context),
    { give(device, live(context).device); })
API(cuCtxGetFlags, init, (unsigned* flags), { give(flags, live(nullptr).flags); })
API(cuCtxGetId, init, (CUcontext context, unsigned long long* id), { give(id, live(context).id); })

API(cuCtxGetApiVersion, init, (CUcontext context, unsigned* version), {
  live(context);
  give(version, 3020);
})

API(cuCtxSynchronize, context, (), { synchronize(current()); })
API(cuCtxSynchronize_v2, init, (CUcontext context), { synchronize(usable(context)); })
API(cuCtxSetLimit, context, (CUlimit limit, size_t value), { current().limits[limit] = value; })
API(cuCtxGetLimit, context, (size_t * value, CUlimit limit),
    { give(value, current().limits[limit]); })
API(cuCtxEnablePeerAccess, context, (CUcontext peer, unsigned flags),
    { require(flags == 0 && live(peer).device != current().device); })

API(cuCtxGetStreamPriorityRange, context, (int* least, int* greatest), {
  give_if_asked(least, 0);
  give_if_asked(greatest, -5);
})
