// Folds the faults that ranks share, and puts them in the order in which to read them.
#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <unordered_map>

#include "record/job/job.hpp"

namespace plainfault::record {
namespace {

/// Each rank has its own batch, addresses and device, and so its own numbers in one message.
std::string without_numbers(std::string_view text) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto is_in_number = [&](char letter) {
    return is_digit(letter) || std::string_view("abcdefx,.").find(letter) != std::string_view::npos;
  };
  std::string rest;
  for (auto letter = text.begin(); letter != text.end();) {
    if (is_digit(*letter)) {
      letter = std::find_if_not(letter, text.end(), is_in_number);
    } else if (*letter++ != '-') {
      rest += letter[-1];
    }
  }
  return rest;
}

auto likeness(const RecordedFault& fault, Role role) {
  // Sizes change their units, and a peer is lost in several ways. There the place says enough.
  const bool place_suffices = role != Role::cause || (fault.kind == "allocation" && fault.line);
  return std::tuple(role, was_handled(fault), fault.kind, fault.file, fault.line, fault.kernel,
                    fault.buffer, fault.access, fault.verdict,
                    place_suffices ? "" : without_numbers(fault.message));
}

}  // namespace

std::vector<SharedFault> shared_faults(const Job& job) {
  std::unordered_map<const RecordedFault*, const Rank*> owners;
  for (const std::vector<Rank>* ranks : {&job.ranks, &job.earlier}) {
    for (const Rank& rank : *ranks) {
      for (const RecordedFault* fault : rank.faults) owners[fault] = &rank;
    }
  }
  struct Entry {
    SharedFault::Occurrence occurrence;
    Role role;
  };
  std::vector<Entry> entries;
  for (const RecordedFault& fault : job.record->faults) {
    const Entry entry = {{&fault, owners[&fault]}, role_of(fault)};
    // That a rank was stopped is in the summary. A launcher knows more only of a missing one.
    const bool is_known =
        entry.occurrence.rank != nullptr || job.first != nullptr || job.missing.empty();
    if (entry.role != Role::stop || !is_known) entries.push_back(entry);
  }
  const auto place = [&](const Entry& entry) {
    const auto [fault, rank] = entry.occurrence;
    const bool is_decisive = rank != nullptr && rank->reason == fault;
    return std::tuple(rank != nullptr && rank->is_earlier, was_handled(*fault), entry.role,
                      !is_decisive, fault->time.value_or(std::numeric_limits<double>::max()),
                      rank != nullptr ? rank->number : 0);
  };
  std::stable_sort(entries.begin(), entries.end(),
                   [&](const Entry& a, const Entry& b) { return place(a) < place(b); });

  std::vector<SharedFault> shared;
  std::map<decltype(likeness({}, {})), std::size_t> numbers;
  for (const auto& [occurrence, role] : entries) {
    const auto [known, is_new] =
        numbers.try_emplace(likeness(*occurrence.fault, role), shared.size());
    if (is_new) shared.push_back({role, {}});
    shared[known->second].occurrences.push_back(occurrence);
  }
  return shared;
}

}  // namespace plainfault::record
