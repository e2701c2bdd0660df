#include "watch/layer/cuda/checked/sources.hpp"

#include <unordered_map>

#include "instrument/ptx/refusal.hpp"
#include "text/file.hpp"
#include "watch/layer/cuda/checked/ranges.hpp"
#include "watch/layer/cuda/handlers.hpp"
#include "watch/layer/cuda/streams.hpp"

namespace plainfault::layers::cuda {
namespace {

struct Sources {
  std::mutex mutex;
  std::unordered_map<Handle, std::shared_ptr<Source>> by_handle;
};

std::shared_ptr<Source> known(Handle handle) {
  Sources& all = per_process<Sources>();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_handle.find(handle);
  return found != all.by_handle.end() ? found->second : nullptr;
}

/// `make()` gives its source. What the handle meant before is forgotten first, whatever that does.
template <class Make>
Result noting(const Call& call, Result result, const Handle* made, Make make) {
  if (result != success || !checks_ptx()) return checked(call, result);
  Sources& all = per_process<Sources>();
  std::shared_ptr<Source> source;
  if_heap_allows([&] { source = make(); });
  const std::lock_guard lock(all.mutex);
  all.by_handle.erase(*made);
  if_heap_allows([&] { all.by_handle[*made] = source; });
  return result;
}

std::shared_ptr<Source> source_in(std::string_view bytes) {
  auto source = std::make_shared<Source>([&] { return ptx::Image(bytes); });
  source->is_cubin = bytes.substr(1, 3) == "ELF";
  return source;
}

/// The driver has accepted the image, so its sizes can be trusted.
template <class Load>
Result loading(const Call& call, const Handle* made, const void* image, Load load) {
  const Waiting waiting(streams(), call.name);
  return noting(call, load(), made, [&] { return source_in(ptx::Image::bytes_at(image)); });
}

template <class Load>
Result loading_file(const Call& call, const Handle* made, const char* path, Load load) {
  constexpr std::uint64_t max_mib = 1024;
  const Waiting waiting(streams(), call.name);
  return noting(call, load(), made, [&] {
    const std::optional<std::string> bytes = text::BoundedFile(path, max_mib).rest();
    return bytes && !bytes->empty() ? source_in(*bytes) : nullptr;
  });
}

}  // namespace

template <class Read>
Source::Source(Read read) {
  try {
    image_ = read();
    if (!image_->has_ptx()) refusal_ = "no PTX came with the machine code";
  } catch (const ptx::Refusal& refusal) {
    refusal_ = refusal.what();
  }
}

const ptx::Module& Source::module_for(unsigned device) {
  const std::lock_guard lock(mutex_);
  if (const auto found = modules_.find(device); found != modules_.end()) return found->second;
  if (!refusal_.empty() || !image_) throw ptx::Refusal(refusal_);
  return modules_.emplace(device, image_->module_for(device)).first->second;
}

std::shared_ptr<Source> source_of(Handle handle) {
  if (std::shared_ptr<Source> source = known(handle)) return source;
  // The program may have had it from a list of a module's functions.
  Handle owner = 0;
  const bool has_owner = driver().cuFuncGetModule(&owner, handle) == success ||
                         driver().cuKernelGetLibrary(&owner, handle) == success;
  return has_owner ? known(owner) : nullptr;
}

std::shared_ptr<Source> forget_source(Handle module) noexcept {
  std::shared_ptr<Source> gone = known(module);
  Sources& all = per_process<Sources>();
  const std::lock_guard lock(all.mutex);
  for (auto each = all.by_handle.begin(); gone && each != all.by_handle.end();)
    each = each->second == gone ? all.by_handle.erase(each) : std::next(each);
  return gone;
}

Result load_module(const Call& call, Handle* made, const void* image, Word c, Word d, Word e) {
  return loading(call, made, image, [&] { return call(made, image, c, d, e); });
}

Result load_module_file(const Call& call, Handle* made, const char* path) {
  return loading_file(call, made, path, [&] { return call(made, path); });
}

Result load_library(const Call& call, Handle* made, const void* image, PF_WORDS) {
  return loading(call, made, image, [&] { return call(made, image, a, b, c, d, e, f); });
}

Result load_library_file(const Call& call, Handle* made, const char* path, PF_WORDS) {
  return loading_file(call, made, path, [&] { return call(made, path, a, b, c, d, e, f); });
}

Result find_in_module(const Call& call, Handle* found, Handle owner, Word name) {
  return noting(call, call(found, owner, name), found, [&] { return source_of(owner); });
}

}  // namespace plainfault::layers::cuda
