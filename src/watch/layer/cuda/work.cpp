#include "watch/layer/cuda/work.hpp"

#include <cstring>
#include <numeric>
#include <set>
#include <unordered_map>

namespace plainfault::layers::cuda {
namespace {

struct Kernels {
  std::mutex mutex;
  std::set<Kernel> all;
  std::unordered_map<Handle, const Kernel*> by_handle;
};

std::optional<Kernel> ask_about(Handle function) {
  const char* name = nullptr;
  auto* ask_parameter = driver().cuFuncGetParamInfo;
  if (driver().cuFuncGetName(&name, function) != success) {
    if (driver().cuKernelGetName(&name, function) != success) return std::nullopt;
    ask_parameter = driver().cuKernelGetParamInfo;
  }
  Kernel kernel;
  kernel.name = name != nullptr ? name : "";
  // The driver has no call that counts them.
  for (std::size_t offset = 0, size = 0;
       ask_parameter(function, kernel.sizes.size(), &offset, &size) == success;) {
    kernel.offsets.push_back(static_cast<std::uint32_t>(offset));
    kernel.sizes.push_back(static_cast<std::uint32_t>(size));
  }
  return kernel;
}

/// The one buffer that `extra` gives, with its size.
std::string_view buffer_in(void** extra) {
  enum : std::uintptr_t { end, pointer, size };
  const char* bytes = nullptr;
  const std::size_t* count = nullptr;
  for (; extra != nullptr; extra += 2) {
    const auto key = reinterpret_cast<std::uintptr_t>(extra[0]);
    if (key != pointer && key != size) break;
    if (key == pointer) bytes = static_cast<const char*>(extra[1]);
    if (key == size) count = static_cast<const std::size_t*>(extra[1]);
  }
  return bytes != nullptr && count != nullptr ? std::string_view(bytes, *count) : "";
}

journal::Unfinished describe(const Work& work) {
  journal::Unfinished event;
  event.stack = work.stack;
  if (work.kind != Work::Kind::launch) {
    event.kind = journal::Unfinished::Kind::call;
    event.name = work.call;
    return event;
  }
  event.name = work.kernel->name;
  event.global.assign(std::begin(work.sizes.grid), std::end(work.sizes.grid));
  event.local.assign(std::begin(work.sizes.block), std::end(work.sizes.block));
  event.shared_bytes = work.sizes.shared_bytes;
  for (std::size_t at = 0; at < work.arguments.size(); at += event.arguments.back().size())
    event.arguments.push_back(
        work.arguments.substr(at, work.kernel->sizes[event.arguments.size()]));
  return event;
}

bool may_be_why(const Work& work, const journal::Stopped& why) {
  if (why.cause != journal::Stopped::Cause::kernel || work.kind == Work::Kind::launch) return true;
  return work.kind != Work::Kind::wait && why.status.code != failed_assert;
}

}  // namespace

const Kernel& kernel_of(Handle function) {
  Kernels& kernels = per_process<Kernels>();
  std::unique_lock lock(kernels.mutex);
  if (const auto known = kernels.by_handle.find(function); known != kernels.by_handle.end())
    return *known->second;
  lock.unlock();
  std::optional<Kernel> asked = ask_about(function);
  lock.lock();
  if (!asked) return *kernels.all.emplace().first;
  return *(kernels.by_handle[function] = &*kernels.all.insert(std::move(*asked)).first);
}

void forget_kernels() noexcept {
  Kernels& kernels = per_process<Kernels>();
  const std::lock_guard lock(kernels.mutex);
  kernels.by_handle.clear();
}

GivenArguments::GivenArguments(const Kernel& kernel, void** each, void** extra)
    : kernel_(kernel), each_(each), buffer_(each == nullptr ? buffer_in(extra) : "") {}

void Work::set_arguments(void** each, void** extra) {
  const GivenArguments given(*kernel, each, extra);
  arguments.resize(std::accumulate(kernel->sizes.begin(), kernel->sizes.end(), std::size_t{0}));
  char* to = arguments.data();
  for (std::size_t index = 0; index < kernel->sizes.size(); ++index) {
    const std::size_t size = kernel->sizes[index];
    const void* from = given[index];
    if (from == nullptr) return arguments.clear();
    std::memcpy(to, from, size);
    to += size;
  }
}

void Work::list(Listing& listing, const journal::Stopped& why, const std::string& queue) const {
  const auto add = [&](const Work& work) {
    if (!may_be_why(work, why)) return;
    if (listing.work.size() == Listing::most) {
      listing.has_unlisted = true;
      return;
    }
    journal::Unfinished& event = listing.work.emplace_back(describe(work));
    event.number = number;
    event.position = position;
    event.queue = queue;
    event.in_graph = &work != this ? 1 : 0;
    event.replayed = &work != this ? stack : 0;
  };
  if (kind != Kind::graph) return add(*this);
  listing.has_unlisted |= !graph || graph->has_unlisted;
  if (!graph) return;
  for (const Graph::Node& node : graph->nodes) add(*node.work);
}

}  // namespace plainfault::layers::cuda
