// From a channel's bytes to notes for the command.
#include <plainfault/fault/channel.hpp>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "watch/journal/finding.hpp"
#include "watch/journal/settings.hpp"
#include "watch/layer/opencl/checked/channels.hpp"

namespace plainfault::bounds {
namespace {

/// The keys of the faults that were sent. Only a collection uses it, and they take turns.
struct Sent : std::set<std::string> {};

// True if it is new.
bool send(const Fault& fault, const Launched& launched) {
  // prelude.cl puts these numbers where a function's name would be.
  const std::uint64_t numbers = std::strtoull(fault.function.c_str(), nullptr, 16);
  const auto site = static_cast<rewriter::Index>(numbers);
  const auto object = static_cast<rewriter::Index>(numbers >> 32U);
  const rewriter::Rewritten& rewritten = launched.program->rewritten();
  if (site >= rewritten.sites.size() || object >= rewritten.objects.size()) return false;
  if (site == rewriter::lost_pointer_site) {
    launched.program->note_gap("partly checked: " + launched.kernel->name +
                               (object == rewriter::null_object
                                    ? " keeps pointers to too many objects in structs or arrays"
                                    : " reads a stored pointer that was not written as one"));
    return false;
  }

  rewriter::Finding finding;
  finding.subject = launched.kernel->name;
  finding.site = rewritten.sites[site];
  finding.object = rewritten.objects[object];
  std::istringstream(fault.message) >> finding.offset >> finding.bytes >> finding.size;
  finding.count = fault.count;
  finding.count_is_exact = fault.count_is_exact;
  finding.thread = fault.thread;
  finding.thread_is_first = fault.thread_is_first;
  finding.launch = launched.number;

  std::vector<layers::Stack> stacks;
  const bool is_new = lasting<Sent>().insert(key_of(finding)).second;
  if (is_new) {
    stacks.push_back(launched.stack);
    for (std::size_t i = 0; i < launched.allocations.size(); ++i) {
      if (launched.kernel->objects[i] == object && launched.allocations[i]) {
        stacks.push_back(*launched.allocations[i]);
      }
    }
  }
  layers::send_note(extension_name, encode(finding), stacks);
  return is_new;
}

}  // namespace

void report_faults(const std::vector<char>& channel, const std::vector<Launched>& launches) {
  const FaultReport report = channel::decode(channel.data(), channel.size());
  bool any_new = false;
  for (const Fault& fault : report.faults) {
    if (fault.tag - 1 < launches.size()) any_new |= send(fault, launches[fault.tag - 1]);
  }
  if (report.dropped != 0) {
    launches.back().program->note_gap("partly checked: it had more faults than a channel holds");
  }
  if (report.damage != nullptr) {
    launches.back().program->note_gap("partly checked: its channel could not be read whole");
  }
  if (any_new) layers::flush_journal();
}

}  // namespace plainfault::bounds
