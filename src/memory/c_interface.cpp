#include <plainfault/memory/ledger.h>
#include <plainfault/memory/ledger.hpp>

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "fault/attempt.hpp"
#include "memory/c_ledger.hpp"
#include "memory/containers/array.hpp"
#include "memory/containers/largest.hpp"
#include "memory/diagnosis/verdict.hpp"
#include "memory/ledger/scope_path.hpp"

namespace plainfault {
namespace {

static_assert(PLAINFAULT_VERDICT_UNKNOWN == static_cast<int>(Verdict::unknown));
static_assert(PLAINFAULT_TEXTURE_ARRAY == static_cast<int>(TextureKind::array));
static_assert(PLAINFAULT_FAULT_MISSED_FREE == static_cast<int>(MemoryFaultKind::missed_free));
static_assert(PLAINFAULT_UNKNOWN_FREE == static_cast<int>(FreeResult::unknown_free));

std::string_view or_empty(const char* given) { return given != nullptr ? given : ""; }

MemoryLimits from_c(const plainfault_memory_limits* given) {
  static_assert(sizeof(MemoryLimits) == offsetof(plainfault_memory_limits, reserved));
  MemoryLimits limits;
  if (given != nullptr) std::memcpy(static_cast<void*>(&limits), given, sizeof limits);
  return limits;
}

DriverCode from_c(const plainfault_driver_code* given) {
  return given != nullptr ? DriverCode{or_empty(given->call), or_empty(given->name), given->code}
                          : DriverCode{};
}

template <class Described>
TensorView tensor_of(const Described& given) {
  const ShapeView shape(given.sizes, given.sizes != nullptr ? given.rank : 0);
  return detail::tensor_of_named_dtype(given.label,
                                       {given.dtype, given.block_elements, given.block_bytes},
                                       shape.innermost_first(given.innermost_first))
      .with_axis_names(given.axis_names);
}

Request from_c(const plainfault_request* given) {
  const TensorView tensor = tensor_of(*given);
  Request request =
      Request::buffer(tensor, given->bytes, {or_empty(given->file).data(), given->line});
  request.shaped &= given->sizes != nullptr;
  const plainfault_layout layout = given->layout;
  if (layout == PLAINFAULT_TEXTURE_NCHW) {
    request.extents = nchw_texture(tensor.shape);
    if (request.bytes == 0) {
      request.bytes = texture_bytes(request.extents, tensor.dtype).value_or(Request::invalid_size);
    }
  } else if (layout != PLAINFAULT_BUFFER) {
    request.extents = {static_cast<TextureKind>(layout), given->width,
                       layout >= PLAINFAULT_TEXTURE_2D ? given->height : 1,
                       layout >= PLAINFAULT_TEXTURE_3D ? given->depth : 1};
  }
  return request;
}

/// A request with its plan, which is left out if the host has no memory for it.
struct PlannedRequest {
  explicit PlannedRequest(const plainfault_request* given) : request(from_c(given)) {
    for (const auto& each : ListView(given->plan, given->plan_size)) {
      if (!plan.push_back(
              {tensor_of(each), each.offset, each.bytes, each.first_step, each.last_step})) {
        return;
      }
    }
    request.plan = {plan.begin(), plan.size()};
    request.plan_alignment = given->plan_alignment;
  }

  Request request;
  memory::Array<PlannedTensor> plan;
};

void to_c(const Diagnosis& diagnosis, plainfault_diagnosis* out) {
  if (out == nullptr) return;
  out->verdict = static_cast<plainfault_verdict>(diagnosis.verdict);
  out->bytes = diagnosis.bytes;
  out->limit = diagnosis.limit;
  out->shortfall = diagnosis.shortfall;
  out->driver_code = diagnosis.driver_code;
  std::memset(out->reserved, 0, sizeof out->reserved);
  static_assert(std::is_same_v<decltype(diagnosis.message), FixedText<sizeof out->message - 1>>);
  std::memcpy(out->message, diagnosis.message.c_str(), diagnosis.message.size() + 1);
}

/// The few of any number of holders that a message can name, chosen with no heap.
class NotableHolders {
 public:
  explicit NotableHolders(ListView<plainfault_holder> all) {
    for (const auto measure :
         {&plainfault_holder::bytes, &plainfault_holder::count, &plainfault_holder::growth_bytes,
          &plainfault_holder::growth_count}) {
      memory::Largest<const plainfault_holder*, memory::max_listed> largest;
      for (const plainfault_holder& holder : all) largest.offer(&holder, holder.*measure);
      for (const plainfault_holder* holder : largest) add(*holder);
    }
    for (const plainfault_holder& holder : all) {
      total = {memory::plus(total.bytes, holder.bytes),
               memory::plus(total.count, count_of(holder))};
    }
  }

  ListView<Holder> list() const { return {holders_, size_}; }

  Amount total;

 private:
  static std::uint64_t count_of(const plainfault_holder& given) {
    return given.count != 0 ? given.count : 1;
  }

  void add(const plainfault_holder& given) {
    if (std::find(given_, given_ + size_, &given) != given_ + size_) return;
    given_[size_] = &given;
    holders_[size_++] = {
        or_empty(given.label), given.bytes,
        count_of(given),       {or_empty(given.file).data(), given.line},
        or_empty(given.scope), {given.growth_steps, given.growth_bytes, given.growth_count}};
  }

  const plainfault_holder* given_[4 * memory::max_listed] = {};
  Holder holders_[4 * memory::max_listed];
  std::size_t size_ = 0;
};

}  // namespace
}  // namespace plainfault

using namespace plainfault;

void plainfault_diagnose(const plainfault_request* request, const plainfault_memory_limits* limits,
                         const plainfault_memory_use* use, const plainfault_driver_code* driver,
                         plainfault_diagnosis* diagnosis) {
  const plainfault_memory_use given = use != nullptr ? *use : plainfault_memory_use{};
  const NotableHolders holders({given.holders, given.holder_count});
  const PlannedRequest planned(request);
  memory::Failure failure{planned.request, from_c(limits), {}, from_c(driver), holders.total};
  failure.use.holders = holders.list();
  failure.use.bytes = memory::plus(holders.total.bytes, given.pool_free_bytes);
  failure.use.count = holders.total.count;
  if (given.device_free != nullptr) failure.use.device_free = *given.device_free;
  failure.use.pool.free_bytes = given.pool_free_bytes;
  failure.use.pool.largest_hole = given.pool_largest_hole;
  Diagnosis result;
  memory::explain(failure, result);
  to_c(result, diagnosis);
}

bool plainfault_within_limits(const plainfault_request* request,
                              const plainfault_memory_limits* limits) {
  return within_limits(from_c(request), from_c(limits));
}

const char* plainfault_verdict_name(plainfault_verdict verdict) {
  return verdict_name(static_cast<Verdict>(verdict));
}

plainfault_ledger* plainfault_ledger_create(const char* device,
                                            const plainfault_memory_limits* limits,
                                            plainfault_device_free_fn device_free, void* context) {
  plainfault_ledger* ledger = nullptr;
  detail::attempt([&] {
    Ledger::Options options;
    if (device_free != nullptr) {
      options.device_free = [=]() -> std::optional<std::uint64_t> {
        std::uint64_t bytes = 0;
        if (!device_free(context, &bytes)) return std::nullopt;
        return bytes;
      };
    }
    ledger = new plainfault_ledger({std::string(or_empty(device)), "", from_c(limits)}, options);
  });
  return ledger;
}

void plainfault_ledger_destroy(plainfault_ledger* ledger) { delete ledger; }

bool plainfault_ledger_try_allocate(plainfault_ledger* ledger, const plainfault_request* request,
                                    plainfault_create_fn create, void* context, uint64_t* handle,
                                    plainfault_diagnosis* failure) {
  const auto call = [&] {
    plainfault_driver_code error = {};
    return create(context, handle, &error) ? Attempt::success(*handle)
                                           : Attempt::failure(from_c(&error));
  };
  Diagnosis diagnosis;
  if (ledger->try_allocate(PlannedRequest(request).request, call, diagnosis)) return true;
  to_c(diagnosis, failure);
  return false;
}

void plainfault_ledger_allocated(plainfault_ledger* ledger, uint64_t handle,
                                 const plainfault_request* request) {
  ledger->allocated(handle, from_c(request));
}

plainfault_free_result plainfault_ledger_freed(plainfault_ledger* ledger, uint64_t handle) {
  return static_cast<plainfault_free_result>(ledger->freed(handle));
}

void plainfault_ledger_failed(plainfault_ledger* ledger, const plainfault_request* request,
                              const plainfault_driver_code* driver,
                              plainfault_diagnosis* diagnosis) {
  to_c(ledger->failed(PlannedRequest(request).request, from_c(driver)), diagnosis);
}

void plainfault_ledger_retrying(plainfault_ledger* ledger) { ledger->retrying(); }

void plainfault_ledger_segment_allocated(plainfault_ledger* ledger, uint64_t address,
                                         uint64_t bytes) {
  ledger->segment_allocated(address, bytes);
}

plainfault_free_result plainfault_ledger_segment_freed(plainfault_ledger* ledger,
                                                       uint64_t address) {
  return static_cast<plainfault_free_result>(ledger->segment_freed(address));
}

void plainfault_ledger_next_step(plainfault_ledger* ledger) { ledger->next_step(); }

bool plainfault_ledger_first_use(plainfault_ledger* ledger, uint64_t handle) {
  return ledger->first_use(handle);
}

void plainfault_ledger_failed_late(plainfault_ledger* ledger, const char* action, const char* label,
                                   const uint64_t* handles, size_t count,
                                   const plainfault_driver_code* driver,
                                   plainfault_diagnosis* diagnosis) {
  const Work work = {or_empty(action), or_empty(label)};
  memory::Array<FirstUse> uses;
  for (const std::uint64_t handle : ListView(handles, count)) {
    if (!uses.push_back({handle, work})) break;
  }
  to_c(ledger->failed_late(work, {uses.begin(), uses.size()}, from_c(driver)), diagnosis);
}

void plainfault_ledger_set_budget(plainfault_ledger* ledger, uint64_t bytes) {
  ledger->set_budget(bytes);
}

void plainfault_ledger_fail_allocation(plainfault_ledger* ledger, uint64_t nth) {
  ledger->fail_allocation(nth);
}

bool plainfault_ledger_pretend(plainfault_ledger* ledger, const char* name,
                               const plainfault_memory_limits* limits) {
  std::optional<DeviceProfile> profile;
  detail::attempt([&] {
    profile = limits != nullptr ? DeviceProfile{std::string(or_empty(name)), "", from_c(limits)}
                                : builtin_profile(or_empty(name));
  });
  if (profile) ledger->pretend(*profile);
  return profile.has_value();
}

bool plainfault_ledger_on_shortage(plainfault_ledger* ledger, plainfault_shortage_fn callback,
                                   void* context) {
  return detail::attempt([&] {
    ledger->on_shortage([=](const Request&, std::uint64_t shortfall) {
      return callback != nullptr && callback(context, shortfall);
    });
  });
}

uint64_t plainfault_ledger_on_fault(plainfault_ledger* ledger, plainfault_listener_fn listener,
                                    void* context) {
  if (listener == nullptr) return 0;
  std::uint64_t id = 0;
  detail::attempt([&] {
    id = ledger->on_fault([=](const MemoryFault& fault, std::string_view message) {
      const plainfault_memory_fault given = memory::c_fault(fault, message.data());
      listener(context, &given);
    });
  });
  return id;
}

void plainfault_ledger_remove_listener(plainfault_ledger* ledger, uint64_t id) {
  ledger->remove_listener(id);
}

plainfault_memory_totals plainfault_ledger_totals(const plainfault_ledger* ledger) {
  return memory::c_totals(ledger->totals());
}

size_t plainfault_scope_enter(const char* name) { return memory::enter_scope(or_empty(name)); }

void plainfault_scope_leave(size_t entered) { memory::leave_scope(entered); }
