#pragma once

#include <pthread.h>

#include <optional>

namespace plainfault::layers {

/// Has the calling thread call `End` once as it ends, unless the process ends first. The destructor
/// of a thread_local would need the dynamic linker's lock, whose holder may be waiting for this
/// thread.
template <void (*End)()>
void at_thread_end() noexcept {
  static const auto key = []() -> std::optional<pthread_key_t> {
    pthread_key_t made{};
    if (pthread_key_create(&made, [](void*) { End(); }) != 0) return std::nullopt;
    return made;
  }();
  if (key) pthread_setspecific(*key, &key);
}

}  // namespace plainfault::layers
