#include <plainfault/fault/channel.hpp>
#include <plainfault/fault/untagged.hpp>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "fault/attempt.hpp"
#include "fault/channel_record.hpp"
#include "fault/damage.hpp"
#include "fault/words.hpp"

namespace plainfault::channel {
namespace {

using detail::ChannelRecord;
using detail::Words;

bool status_is_sound(Words words, const std::vector<ChannelRecord>& records) {
  constexpr std::size_t spare = PF_STATUS_SKIPPED + 1;
  // The head of what was dropped is used only once every record is.
  const std::size_t heads = records.size() + (records.size() == PF_RECORDS ? 1 : 0);
  return words[PF_STATUS_MARK] == PF_MARK && words[PF_STATUS_END_MARK] == PF_MARK &&
         words[PF_STATUS_IN_ORDER] <= 1 && words[PF_STATUS_FAILED] <= 1 && !records.empty() &&
         words[PF_STATUS_SKIPPED] <= words[PF_STATUS_IN_ORDER] &&
         words.from(spare).all_zero(PF_STATUS_END_MARK - spare) &&
         words.head(heads).all_zero(PF_BODIES - PF_HEADS - heads * PF_HEAD_WORDS);
}

// A driver may compile one check several times, each copy with its own address and so its own
// record. To the user it is one check.
void add(std::vector<ChannelRecord>& records, ChannelRecord record) {
  const auto twin = std::find_if(records.begin(), records.end(), [&](const ChannelRecord& other) {
    return other.fault.tag == record.fault.tag && !other.fault.cut && other.site == record.site &&
           other.fault.function == record.fault.function;
  });
  if (twin == records.end()) {
    records.push_back(std::move(record));
    return;
  }
  if (record.shown_order < twin->shown_order) std::swap(record, *twin);
  twin->arrival = std::min(twin->arrival, record.arrival);
  twin->first_order = std::min(twin->first_order, record.first_order);
  twin->failures += record.failures;
}

// Where launches run in order, the order in which their faults arrived is the order that they ran
// in, whatever their tags. Elsewhere it is chance, and their numbers decide.
void sort_by_launch(std::vector<ChannelRecord>& records, bool in_order) {
  std::map<std::uint32_t, std::uint64_t> turns;
  for (const ChannelRecord& record : records) {
    const std::uint64_t turn = in_order ? record.arrival : record.fault.launch.number;
    std::uint64_t& earliest = turns.emplace(record.fault.tag, turn).first->second;
    earliest = std::min(earliest, turn);
  }
  const auto key = [&](const ChannelRecord& record) {
    return std::tie(turns.at(record.fault.tag), record.fault.tag, record.first_order,
                    record.fault.line, record.site);
  };
  std::sort(records.begin(), records.end(),
            [&](const ChannelRecord& a, const ChannelRecord& b) { return key(a) < key(b); });
}

void name(std::vector<ChannelRecord>& records, const NameLaunch& name_launch) {
  std::map<std::uint32_t, Launch> launches;
  for (ChannelRecord& record : records) {
    const std::uint32_t tag = record.fault.tag;
    const auto [entry, is_new] = launches.try_emplace(tag);
    Launch& launch = entry->second;
    if (is_new) {
      launch.number = tag;
      // A callback that throws costs the launch its name, and not the user their fault.
      if (name_launch) detail::attempt([&] { name_launch(tag, launch); });
    }
    record.fault.launch = launch;
  }
}

FaultReport read(Words words, const NameLaunch& name_launch, bool tagged = true) {
  FaultReport report;
  std::vector<ChannelRecord> stored;
  bool sound = true;
  for (std::uint32_t i = 0; i < PF_RECORDS; ++i) {
    if (auto record = detail::read_record(words, i, sound)) {
      stored.push_back(std::move(*record));
    }
  }
  if (status_is_sound(words, stored)) {
    report.dropped = std::min(words[PF_STATUS_DROPPED], PF_COUNT_CAP);
    report.dropped_is_exact = words[PF_STATUS_DROPPED] <= PF_COUNT_CAP;
    report.skipped = words[PF_STATUS_SKIPPED] != 0;
  } else {
    sound = false;
  }
  if (!sound) {
    const bool blank = words.all_zero(PF_STATUS_FAILED) && words[PF_STATUS_END_MARK] == 0;
    report.damage = blank ? detail::damage::blank : detail::damage::overwritten;
  }

  std::vector<ChannelRecord> records;
  for (ChannelRecord& record : stored) add(records, std::move(record));
  name(records, name_launch);
  if (tagged) sort_by_launch(records, words[PF_STATUS_IN_ORDER] == 1);
  for (ChannelRecord& record : records) {
    Fault& fault = report.faults.emplace_back(std::move(record.fault));
    fault.count = std::min<std::uint64_t>(record.failures, PF_COUNT_CAP);
    fault.count_is_exact = record.failures <= PF_COUNT_CAP;
    fault.launch_is_known = tagged;
    fault.first_thread_index = record.first_order;
    fault.thread_is_first = record.shown_order == record.first_order &&
                            (record.shown_order < PF_LAST_ORDER || record.failures == 1);
  }
  return report;
}

}  // namespace

FaultReport decode(const void* bytes, std::size_t byte_count,
                   const NameLaunch& name_launch) noexcept {
  FaultReport report;
  if (!failed(bytes, byte_count)) return report;
  if (bytes == nullptr || byte_count < size) {
    report.damage = detail::damage::too_small;
  } else if (!detail::attempt([&] { report = read(Words(bytes), name_launch); })) {
    report.damage = detail::damage::no_memory;
  }
  return report;
}

}  // namespace plainfault::channel

void plainfault::detail::add_untagged_faults(std::uint32_t* words, FaultReport& report) {
  // Anything but zero in a mark's place then reads as damage.
  words[PF_STATUS_MARK] ^= PF_MARK;
  words[PF_STATUS_END_MARK] ^= PF_MARK;
  if (!channel::failed(words, channel::size)) return;
  FaultReport more = channel::read(Words(words), nullptr, false);
  for (Fault& fault : more.faults) report.faults.push_back(std::move(fault));
  report.dropped += more.dropped;
  report.dropped_is_exact &= more.dropped_is_exact;
  if (more.damage != nullptr) report.damage = more.damage;
}
