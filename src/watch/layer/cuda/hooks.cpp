// How a program comes to call the front's functions.
#include <cstring>
#include <tuple>

#include "watch/layer/cuda/allocations.hpp"
#include "watch/layer/cuda/hook_list.hpp"

namespace plainfault::layers::cuda {
namespace {

template <class Value>
Value from_word(Word word) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<Value>(word);  // NOLINT(performance-no-int-to-ptr)
  } else {
    return static_cast<Value>(word);
  }
}

template <class... Values, class Words, std::size_t... Index>
[[gnu::always_inline]] inline Result apply(Result (*handler)(const Call&, Values...),
                                           const Call& call, const Words& words,
                                           std::index_sequence<Index...>) {
  if (call.beneath == nullptr) return not_supported;
  if (!is_active()) return call(from_word<Values>(std::get<Index>(words))...);
  return handler(call, from_word<Values>(std::get<Index>(words))...);
}

template <class... Values>
constexpr auto indices_for(Result (*)(const Call&, Values...)) {
  return std::index_sequence_for<Values...>();
}

struct Hook {
  const char* symbol;
  void* theirs;
  void* ours;
};

ListView<Hook> hooks();

Call call_of(const char* name, const char* symbol) {
  Call call{name, nullptr, std::strstr(symbol, "_pt") != nullptr};
  for (const Hook& hook : hooks()) {
    if (std::strcmp(hook.symbol, symbol) == 0) call.beneath = hook.theirs;
  }
  return call;
}

Result look_up(const Call& call, const char* name, void** function, int version,
               std::uint64_t flags, Word status);

struct IpcHandle {
  char bytes[64];
};

Result open_ipc(const Call& call, Address* address, IpcHandle handle, unsigned flags) {
  if (call.beneath == nullptr) return not_supported;
  const Result result = call(address, handle, flags);
  if (result == success && is_active()) note_uncounted(*address, 0, "another process's memory");
  return result;
}

}  // namespace

#define PF_BODY(name, suffix, handler, ...)                                   \
  {                                                                           \
    static const Call call = call_of(#name, #name #suffix);                   \
    return apply(handler, call, std::tie(__VA_ARGS__), indices_for(handler)); \
  }
#define PF_DEFINE(name, suffix, handler) \
  Result name##suffix(PF_WORDS) PF_BODY(name, suffix, handler, a, b, c, d, e, f)
#define PF_EXPORT(...) extern "C" PF_DEFINE(__VA_ARGS__)
#define PF_KEEP(...) static PF_DEFINE(__VA_ARGS__)
#define PF_WORDS_8(T) T a, T b, T c, T d, T e, T f, T g, T h
#define PF_WORDS_10(T) PF_WORDS_8(T), T i, T j
#define PF_WORDS_11(T) PF_WORDS_10(T), T k
#define PF_WORDS_12(T) PF_WORDS_11(T), T l
#define PF_EXPORT_LONG(count, name, suffix, handler)     \
  extern "C" Result name##suffix(PF_WORDS_##count(Word)) \
      PF_BODY(name, suffix, handler, PF_WORDS_##count())

PF_HOOKS(PF_EXPORT)
PF_LONG_HOOKS(PF_EXPORT_LONG)
PF_NEWER_HOOKS(PF_KEEP)

extern "C" Result cuIpcOpenMemHandle_v2(Address* address, IpcHandle handle, unsigned flags) {
  static const Call call = call_of("cuIpcOpenMemHandle", "cuIpcOpenMemHandle_v2");
  return open_ipc(call, address, handle, flags);
}

namespace {

/// All that needs the dynamic linker's lock is done in the program's first call. By a later one,
/// the lock may be held by a thread that is loading a library, and is waiting for the caller.
ListView<Hook> hooks() {
#define PF_HOOK(name, suffix, ...) \
  {#name #suffix, find_in_driver(#name #suffix), reinterpret_cast<void*>(name##suffix)},
#define PF_LONG_HOOK(count, ...) PF_HOOK(__VA_ARGS__)
  static const Hook all[] = {PF_HOOKS(PF_HOOK) PF_LONG_HOOKS(PF_LONG_HOOK) PF_NEWER_HOOKS(PF_HOOK)
                                 PF_HOOK(cuIpcOpenMemHandle, _v2, )};
  if (static std::atomic<bool> is_ready{false}; !is_ready.exchange(true) && is_active()) {
    static_cast<void>(driver());
    static_cast<void>(capture_stack());
  }
  return all;
}

/// The driver chooses the variant. Its answer is replaced only if it is a function that is hooked.
Result look_up(const Call& call, const char* name, void** function, int version,
               std::uint64_t flags, Word status) {
  const Result result = call(name, function, version, flags, status);
  if (result != success || function == nullptr || *function == nullptr) return result;
  for (const Hook& hook : hooks()) {
    if (hook.theirs != *function) continue;
    *function = hook.ours;
    break;
  }
  return result;
}

}  // namespace
}  // namespace plainfault::layers::cuda
