// From a channel's bytes to events for the collector.
#include <plainfault/fault/channel.hpp>

#include <algorithm>
#include <cstdlib>

#include "watch/layer/opencl/checked/channels.hpp"

namespace plainfault::bounds {
namespace {

/// The keys of the faults that were sent. Only a collection uses it, and they take turns.
struct Sent : std::set<decltype(journal::BadAccess().key())> {};

/// One of the integers that prelude.cl reports.
std::uint64_t bits_at(const Fault& fault, std::size_t index) {
  const FaultValue* value = index < fault.values.size() ? &fault.values[index] : nullptr;
  if (const auto* large = std::get_if<std::uint64_t>(value)) return *large;
  const auto* usual = std::get_if<std::int64_t>(value);
  return usual != nullptr ? static_cast<std::uint64_t>(*usual) : 0;
}

// Nothing, unless it is an access.
std::optional<journal::BadAccess> access_of(const Fault& fault, const Launched& launched) {
  // prelude.cl puts these numbers where a function's name would be.
  const std::uint64_t numbers = std::strtoull(fault.function.c_str(), nullptr, 16);
  const auto site = static_cast<rewriter::Index>(numbers);
  const auto object = static_cast<rewriter::Index>(numbers >> 32U);
  const rewriter::Rewritten& rewritten = launched.program->rewritten();
  if (site >= rewritten.sites.size() || object >= rewritten.objects.size()) return std::nullopt;
  if (site == rewriter::lost_pointer_site) {
    launched.program->note_gap("partly checked: " + launched.kernel->name +
                               (object == rewriter::null_object
                                    ? " keeps pointers to too many objects in structs or arrays"
                                    : " reads a stored pointer that was not written as one"));
    return std::nullopt;
  }

  const rewriter::AccessSite& at = rewritten.sites[site];
  journal::BadAccess access;
  access.kernel = launched.kernel->name;
  access.function = at.function;
  access.file = at.line.file;
  access.line = at.line.number;
  access.source = at.line.text;
  access.writes = at.writes;
  access.buffer = rewritten.objects[object].name;
  access.element_size = rewritten.objects[object].element_size;
  access.offset = static_cast<std::int64_t>(bits_at(fault, 0));
  access.bytes = bits_at(fault, 1);
  access.size = bits_at(fault, 2);
  access.count = fault.count;
  access.count_is_exact = fault.count_is_exact;
  access.thread = fault.thread;
  access.thread_is_first = fault.thread_is_first;
  access.first_thread_index = fault.first_thread_index;
  access.launch = launched.first_number;
  access.last_launch = launched.last_number;
  access.launched = launched.stack;
  for (std::size_t i = 0; i < launched.allocations.size(); ++i) {
    if (launched.kernel->objects[i] == object && launched.allocations[i] != 0) {
      access.allocated = launched.allocations[i];
    }
  }
  return access;
}

// True if it is new.
bool send(journal::BadAccess& access) {
  const bool is_new = lasting<Sent>().insert(access.key()).second;
  if (!is_new) access.launched = access.allocated = 0;
  layers::Journal().write(access);
  return is_new;
}

}  // namespace

void report_faults(const std::vector<char>& channel, const Launched& launched) {
  const FaultReport report = channel::decode(channel.data(), channel.size());
  // A line may have several accesses to one buffer. They are one fault, with the first one's
  // values.
  std::vector<journal::BadAccess> accesses;
  for (const Fault& fault : report.faults) {
    auto access = access_of(fault, launched);
    if (!access) continue;
    const auto same = std::find_if(accesses.begin(), accesses.end(),
                                   [&](const auto& each) { return each.key() == access->key(); });
    if (same == accesses.end()) {
      accesses.push_back(std::move(*access));
    } else {
      same->count += access->count;
      same->count_is_exact &= access->count_is_exact;
    }
  }
  const bool is_whole = report.dropped == 0 && report.damage == nullptr;
  bool any_new = false;
  for (journal::BadAccess& access : accesses) {
    if (!is_whole) access.count_is_exact = 0;
    any_new |= send(access);
  }
  if (!is_whole) {
    launched.program->note_gap("partly checked: " + launched.kernel->name +
                               (report.damage == nullptr ? " had more faults than a channel holds"
                                                         : "'s channel could not be read whole"));
  }
  if (any_new) layers::flush_journal();
}

}  // namespace plainfault::bounds
