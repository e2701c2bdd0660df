// The two stored formats: records and profiles.
#include <algorithm>
#include <plainfault/record/profile.hpp>

#include "memory/saturate.hpp"
#include "record/json_codec.hpp"
#include "record/json_file.hpp"
#include "record/json_reader.hpp"
#include "record/upgrade.hpp"

namespace plainfault {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using nlohmann::ordered_json;
using record::encode;
using record::fail;

void save(const ordered_json& root, const fs::path& file, int indent) {
  // A label need not be UTF-8, and JSON must be.
  record::write_atomically(file,
                           root.dump(indent, ' ', false, json::error_handler_t::replace) + '\n');
}

/// The record's "memory" field.
struct Memory {
  std::uint64_t peak_bytes = 0;
  std::uint64_t live_bytes = 0;
  std::vector<RecordedLedger> ledgers;
};

template <class Field>
void fields(Field&& field, Memory& totals) {
  field("peak_bytes", totals.peak_bytes);
  field("live_bytes", totals.live_bytes);
  field("ledgers", totals.ledgers);
}

struct RecordFile {
  std::vector<RecordedFault> faults;
  Record::Programs programs;
  Memory memory;
  std::vector<RecordedRun> runs;
};

template <class Field>
void fields(Field&& field, RecordFile& file) {
  field("faults", file.faults);
  field("programs", file.programs);
  field("memory", file.memory);
  field("runs", file.runs);
}

/// A misspelt limit would pass for no limit, and the run would then prove nothing.
std::string unknown_limit(const std::string& name) {
  FixedText<80> shown;
  shown.append(name.data(), name.size());
  std::string names;
  for (const auto& field : memory::limit_fields) {
    names += (names.empty() ? "" : ", ") + std::string(field.name);
  }
  return '"' + std::string(shown.view()) + "\" is not one of the limits " + names;
}

void check_indices(const Record& loaded, const fs::path& file) {
  for (const RecordedFault& fault : loaded.faults) {
    if (fault.ledger >= loaded.ledgers.size())
      fail("read", file, "a fault names a ledger that is not there");
  }
  for (const RecordedLedger& ledger : loaded.ledgers) {
    for (const auto& allocation : ledger.allocations) {
      if (allocation.site >= ledger.sites.size())
        fail("read", file, "an allocation names a site that is not there");
    }
  }
}

}  // namespace

void save_record(const Record& saved, const fs::path& file) {
  record::ListCounts counts;
  counts.add_all_in(saved.faults);
  counts.add_all_in(saved.programs);
  counts.add_all_in(saved.ledgers);
  counts.add_all_in(saved.runs);
  if (!counts.excess().empty()) fail("write", file, counts.excess());
  Memory totals;
  for (const RecordedLedger& ledger : saved.ledgers) {
    totals.peak_bytes = std::max(totals.peak_bytes, ledger.totals.peak.bytes);
    totals.live_bytes = memory::plus(totals.live_bytes, ledger.totals.live.bytes);
  }
  ordered_json root = {{"format", record::format_number}};
  root["faults"] = encode(saved.faults);
  root["programs"] = encode(saved.programs);
  root["memory"] = encode(totals);
  root["memory"]["ledgers"] = encode(saved.ledgers);
  if (!saved.runs.empty()) root["runs"] = encode(saved.runs);
  save(root, file, -1);
}

Record load_record(const fs::path& file) {
  RecordFile read;
  record::read_json(file, {"record", "faults", record::max_file_mib}, record::target_of(read));
  Memory& totals = read.memory;
  Record loaded{std::move(read.faults), std::move(read.programs), std::move(totals.ledgers),
                std::move(read.runs)};
  check_indices(loaded, file);
  for (RecordedFault& fault : loaded.faults) record::upgrade(fault);
  // Another program may write the totals alone.
  if (loaded.ledgers.empty() && (totals.peak_bytes != 0 || totals.live_bytes != 0)) {
    MemoryTotals& only = loaded.ledgers.emplace_back().totals;
    only.peak.bytes = totals.peak_bytes;
    only.live.bytes = totals.live_bytes;
  }
  return loaded;
}

void save_profile(const DeviceProfile& profile, const fs::path& file) {
  ordered_json root = {{"format", record::format_number}};
  root.update(encode(profile));
  save(root, file, 2);
}

DeviceProfile load_profile(const fs::path& name_or_file) {
  const fs::path& file = name_or_file;
  if (auto builtin = builtin_profile(file.string())) return *builtin;
  std::error_code ignored;
  if (!file.has_parent_path() && !fs::exists(file, ignored)) {
    std::string names;
    for (const DeviceProfile& builtin : builtin_profiles())
      names += (names.empty() ? "" : ", ") + builtin.name;
    fail("find the profile", file, "there is no such file, and the built-in ones are " + names);
  }
  DeviceProfile profile;
  record::read_json(file, {"profile", "limits", 1, unknown_limit}, record::target_of(profile));
  if (profile.name.empty()) profile.name = file.stem().string();
  return profile;
}

}  // namespace plainfault
