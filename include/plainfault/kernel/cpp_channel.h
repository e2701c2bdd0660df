// The channel in C++. One type serves the host, CUDA and HIP; what is done with it depends on which
// side the compiler is making code for.
#ifndef PLAINFAULT_KERNEL_CPP_CHANNEL_H
#define PLAINFAULT_KERNEL_CPP_CHANNEL_H

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

#include "layout.h"
#include "placeholders.h"

#define PF_DETAIL_BEGIN_NAMESPACE \
  namespace plainfault {          \
  namespace detail {
#define PF_DETAIL_END_NAMESPACE \
  }                             \
  }
#define PF_DETAIL_HAS_DOUBLE 1

#if defined(__CUDA_ARCH__) && !defined(__clang__)
#define PF_DETAIL_FUNCTION PF_DETAIL_HOST_DEVICE __forceinline__
#define PF_DETAIL_CALLED_FUNCTION PF_DETAIL_HOST_DEVICE __noinline__ inline
#define PF_DETAIL_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), true) != 0)
#elif defined(__GNUC__) || defined(__clang__)
#define PF_DETAIL_FUNCTION PF_DETAIL_HOST_DEVICE __attribute__((always_inline)) inline
#define PF_DETAIL_CALLED_FUNCTION PF_DETAIL_HOST_DEVICE __attribute__((noinline, cold)) inline
#define PF_DETAIL_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), true) != 0)
#else
#define PF_DETAIL_FUNCTION PF_DETAIL_HOST_DEVICE __forceinline
#define PF_DETAIL_CALLED_FUNCTION PF_DETAIL_HOST_DEVICE __declspec(noinline) inline
#define PF_DETAIL_LIKELY(condition) static_cast<bool>(condition)
#endif

// A run-time compiler has no standard headers.
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
PF_DETAIL_BEGIN_NAMESPACE
using pf_u32 = unsigned;
using pf_u64 = unsigned long long;
using pf_i64 = long long;
PF_DETAIL_END_NAMESPACE
#else
#include <cstdint>
PF_DETAIL_BEGIN_NAMESPACE
using pf_u32 = std::uint32_t;
using pf_u64 = std::uint64_t;
using pf_i64 = std::int64_t;
PF_DETAIL_END_NAMESPACE
#endif

namespace plainfault {

/// What a kernel's checks report to. Pass it by value.
struct Channel {
  /// An initialised channel: see <plainfault/fault/channel.hpp>. For a GPU kernel it must be in
  /// that GPU's own memory, since atomics on mapped host memory are not safe on most machines.
  void* bytes;
  /// Which launch this is. Any 32-bit value will do.
  detail::pf_u32 tag;
  /// The work item that a CPU kernel is running. A GPU kernel ignores it.
  detail::pf_u64 thread = 0;
};

namespace detail {

using pf_channel = Channel;

PF_DETAIL_FUNCTION pf_u32 pf_tag(pf_channel channel) { return channel.tag; }

}  // namespace detail
}  // namespace plainfault

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#include "cuda_device.h"
#else
#include "cpp_host.h"
#endif

#endif
