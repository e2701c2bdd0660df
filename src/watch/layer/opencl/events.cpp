// Some drivers keep a command's buffers for as long as its event lives, so an event that is never
// released can be what holds the memory.
#include <map>
#include <unordered_map>

#include "watch/layer/opencl/intercepts.hpp"

namespace plainfault::layers::opencl {
namespace {

/// How many live events each call and stack has made.
using Places = std::map<std::pair<const char*, StackId>, std::uint64_t>;

struct Live {
  unsigned references;
  Places::iterator place;
};

struct Events {
  std::mutex mutex;
  pid_t process = getpid();
  Places places;
  std::unordered_map<cl_event, Live> live;
};

cl_icd_dispatch beneath;

void note(const char* call, cl_event event) {
  const StackId stack = capture_stack();
  if_heap_allows([&] {
    Events& all = lasting<Events>();
    const std::lock_guard lock(all.mutex);
    const auto place = all.places.try_emplace({call, stack}).first;
    if (all.live.try_emplace(event, Live{1, place}).second) ++place->second;
  });
}

void count(cl_event event, int more) {
  Events& all = lasting<Events>();
  const std::lock_guard lock(all.mutex);
  const auto found = all.live.find(event);
  if (found == all.live.end() || (found->second.references += more) != 0) return;
  if (--found->second.place->second == 0) all.places.erase(found->second.place);
  all.live.erase(found);
}

/// Makes the call, and notes the event that it gives, if it is asked for one.
template <class Function, class... Values>
auto noting(const char* call, Function function, Values... values) {
  cl_event* event = nullptr;
  const auto look_at = [&](auto value) {
    if constexpr (std::is_same_v<decltype(value), cl_event*>) event = value;
  };
  (look_at(values), ...);
  const auto result = function(values...);
  if (succeeded(result) && event != nullptr) note(call, *event);
  return result;
}

[[gnu::destructor]] void tell_what_is_left() {
  Events& all = lasting<Events>();
  if (all.process != getpid()) return;
  const std::lock_guard lock(all.mutex);
  for (const auto& [place, how_many] : all.places) {
    if_heap_allows([&, &place = place, how_many = how_many] {
      Journal().write(journal::EventsLeft{place.first, how_many, place.second});
    });
  }
}

}  // namespace

#define PF_NOTE_EVENT(call) \
  intercept(table.call, [](auto... values) { return noting(#call, beneath.call, values...); })

void intercept_events(cl_icd_dispatch& table) {
  beneath = table;
  intercept(table.clRetainEvent, [](cl_event event) {
    count(event, 1);
    return beneath.clRetainEvent(event);
  });
  intercept(table.clReleaseEvent, [](cl_event event) {
    count(event, -1);
    return beneath.clReleaseEvent(event);
  });
  PF_NOTE_EVENT(clEnqueueNDRangeKernel);
  PF_NOTE_EVENT(clEnqueueTask);
  PF_NOTE_EVENT(clEnqueueNativeKernel);
  PF_NOTE_EVENT(clEnqueueReadBuffer);
  PF_NOTE_EVENT(clEnqueueReadBufferRect);
  PF_NOTE_EVENT(clEnqueueWriteBuffer);
  PF_NOTE_EVENT(clEnqueueWriteBufferRect);
  PF_NOTE_EVENT(clEnqueueFillBuffer);
  PF_NOTE_EVENT(clEnqueueCopyBuffer);
  PF_NOTE_EVENT(clEnqueueCopyBufferRect);
  PF_NOTE_EVENT(clEnqueueReadImage);
  PF_NOTE_EVENT(clEnqueueWriteImage);
  PF_NOTE_EVENT(clEnqueueFillImage);
  PF_NOTE_EVENT(clEnqueueCopyImage);
  PF_NOTE_EVENT(clEnqueueCopyImageToBuffer);
  PF_NOTE_EVENT(clEnqueueCopyBufferToImage);
  PF_NOTE_EVENT(clEnqueueMapBuffer);
  PF_NOTE_EVENT(clEnqueueMapImage);
  PF_NOTE_EVENT(clEnqueueUnmapMemObject);
  PF_NOTE_EVENT(clEnqueueMigrateMemObjects);
  PF_NOTE_EVENT(clEnqueueMarker);
  PF_NOTE_EVENT(clEnqueueMarkerWithWaitList);
  PF_NOTE_EVENT(clEnqueueBarrierWithWaitList);
  PF_NOTE_EVENT(clEnqueueSVMMemcpy);
  PF_NOTE_EVENT(clEnqueueSVMMemFill);
  PF_NOTE_EVENT(clEnqueueSVMMap);
  PF_NOTE_EVENT(clEnqueueSVMUnmap);
}

}  // namespace plainfault::layers::opencl
