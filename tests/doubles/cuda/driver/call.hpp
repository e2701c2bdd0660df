// The frame of each exported function. A body returns a status or nothing, or throws a status.
#pragma once

#include <type_traits>

#include "doubles/cuda/driver/state.hpp"

namespace cuda_double {

enum class Needs { nothing, init, context };

/// Refuses a call that lacks what it needs.
void admit(Needs needs);
void trace_call(const char* name, CUresult status);

template <class Action>
CUresult call(const char* name, Needs needs, bool per_thread, Action action) {
  const std::lock_guard lock(driver.mutex);
  this_thread.per_thread = per_thread;
  CUresult status = CUDA_SUCCESS;
  try {
    admit(needs);
    if constexpr (std::is_void_v<decltype(action())>) {
      action();
    } else {
      status = action();
    }
  } catch (CUresult refusal) {
    status = refusal;
  }
  if (driver.settings.trace >= 0) trace_call(name, status);
  return status;
}

/// Stores a result that the caller must have asked for.
template <class To, class From>
void give(To* out, From value) {
  require(out != nullptr);
  *out = static_cast<To>(value);
}

template <class To, class From>
void give_if_asked(To* out, From value) {
  if (out != nullptr) give(out, value);
}

}  // namespace cuda_double

#define VARIANT(name, needs, per_thread, parameters, ...)                                    \
  CUresult name parameters {                                                                 \
    return cuda_double::call(#name, cuda_double::Needs::needs, per_thread, [&] __VA_ARGS__); \
  }

#define API(name, needs, parameters, ...) VARIANT(name, needs, false, parameters, __VA_ARGS__)

/// A function with a twin in which the null stream is the thread's own.
#define STREAM_API(name, parameters, ...)             \
  VARIANT(name, init, false, parameters, __VA_ARGS__) \
  VARIANT(name##_ptsz, init, true, parameters, __VA_ARGS__)

/// The same, for one that takes no stream.
#define DEFAULT_STREAM_API(name, parameters, ...)        \
  VARIANT(name, context, false, parameters, __VA_ARGS__) \
  VARIANT(name##_ptds, context, true, parameters, __VA_ARGS__)
