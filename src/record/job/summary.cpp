#include <plainfault/core/format.hpp>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <utility>

#include "record/job/signals.hpp"
#include "record/job/spans.hpp"
#include "record/job/wording.hpp"

namespace plainfault::record {
namespace {

using text::start_line;

std::string seconds_text(double seconds) {
  char text[32];
  std::snprintf(text, sizeof text,
                seconds < 1     ? "%.3f s"
                : seconds < 1e9 ? "%.1f s"
                                : "%.3g s",
                std::max(seconds, 0.0));
  return text;
}

std::string ending_text(const RecordedProcess& process) {
  std::string out;
  if (process.signal) {
    const std::string_view name = signal_name(*process.signal);
    format_to(out, "ended by signal {}", {*process.signal});
    if (!name.empty()) format_to(out, " ({})", {name});
  } else if (process.exit_status) {
    format_to(out, "exited with status {}", {*process.exit_status});
  }
  return out;
}

std::string cause_text(const Rank& rank) {
  if (rank.reason == nullptr) return "it " + ending_text(*rank.process);
  std::string out;
  write_escaped(out, rank.reason->message);
  return out;
}

template <class Test>
std::vector<Span> ranks_where(const Job& job, Test test) {
  std::vector<Span> spans;
  for (const Rank& rank : job.ranks) {
    if (test(rank)) spans.push_back(span_of(rank));
  }
  return spans;
}

std::vector<Span> ranks_with(const Job& job, std::initializer_list<Fate> fates) {
  return ranks_where(job, [&](const Rank& rank) {
    return std::count(fates.begin(), fates.end(), rank.fate) != 0;
  });
}

/// Where to look when no rank failed for a reason that its record has.
std::vector<Span> suspects_of(const Job& job) {
  std::vector<Span> silent = ranks_with(job, {Fate::running});
  silent.insert(silent.end(), job.missing.begin(), job.missing.end());
  if (!silent.empty()) return silent;
  if (!ranks_with(job, {Fate::timed_out}).empty()) {
    const auto not_waiting = ranks_with(job, {Fate::stopped, Fate::finished, Fate::unknown});
    return not_waiting.empty() ? ranks_with(job, {Fate::lost_peer}) : not_waiting;
  }
  const Rank* left_first = nullptr;
  for (const Rank& rank : job.ranks) {
    if (rank.fate == Fate::lost_peer || rank.fate == Fate::given_nan) continue;
    if (left_first == nullptr || rank.time < left_first->time) left_first = &rank;
  }
  if (left_first == nullptr) return {};
  return {span_of(*left_first)};
}

std::string headline(const Job& job) {
  std::string out;
  if (job.first != nullptr) {
    format_to(out, "rank {} of {} failed first: ", {job.first->number, job.world_size});
    return out + cause_text(*job.first);
  }
  if (job.has_failed()) {
    const std::vector<Span> suspects = suspects_of(job);
    // Its ranks never found each other again, so all that went wrong came before.
    if (const Rank* first = first_to_fail(job.earlier); first != nullptr && suspects.empty()) {
      format_to(out, "rank {} of {} failed first, and the restart failed too: ",
                {first->number, job.world_size});
      return out + cause_text(*first);
    }
    format_to(out, "the job of {} ranks failed, and no record has the cause", {job.world_size});
    return suspects.empty() ? out : out + ": look at " + ranks_text(suspects);
  }
  const bool all_ended = job.missing.empty() && ranks_with(job, {Fate::running}).empty();
  format_to(out, all_ended ? "no rank of {} failed" : "no rank of {} is known to have failed",
            {job.world_size});
  if (!job.earlier.empty()) out += " since the last restart";
  if (!ranks_with(job, {Fate::stopped}).empty()) out += ", but the job was stopped";
  if (job.faults.empty()) return out;
  const auto [fault, rank] = job.faults[0].occurrences[0];
  if (rank == nullptr || rank->is_earlier) return out;
  format_to(out, "; the first fault was in rank {}: {}", {rank->number, fault->message});
  return out;
}

/// The ranks whose reason is folded with that of the first to fail.
std::set<const Rank*> failed_alike(const Job& job) {
  std::set<const Rank*> alike;
  for (const SharedFault& shared : job.faults) {
    if (job.first == nullptr || shared.occurrences[0].fault != job.first->reason) continue;
    for (const auto& [fault, rank] : shared.occurrences) {
      if (rank != nullptr && rank->reason == fault) alike.insert(rank);
    }
  }
  return alike;
}

std::string fate_text(const Rank& rank, bool is_alike) {
  const RecordedProcess& process = *rank.process;
  switch (rank.fate) {
    case Fate::failed:
      if (rank.reason == nullptr) return ending_text(process);
      return is_alike ? "failed in the same way" : "failed with another fault";
    case Fate::given_nan:
      return "got a gradient that is not finite from a peer";
    case Fate::lost_peer:
      return "lost a peer";
    case Fate::timed_out:
      return "timed out, waiting for a peer";
    case Fate::stopped:
      return process.signal ? "had to stop, and " + ending_text(process) : "had to stop";
    case Fate::finished:
      return "finished";
    case Fate::running:
      return "had not ended when last heard of: the job still runs, or a machine went down";
    case Fate::unknown:
      break;
  }
  return "ended, in a way that was not seen";
}

void write_fates(std::string& out, const Job& job) {
  const std::set<const Rank*> alike = failed_alike(job);
  std::map<std::tuple<Fate, bool, std::string>, std::vector<Span>> groups;
  for (const Rank& rank : job.ranks) {
    const bool is_alike = alike.count(&rank) != 0;
    if (&rank == job.first) continue;
    groups[{rank.fate, !is_alike, fate_text(rank, is_alike)}].push_back(span_of(rank));
  }
  const char* heading = job.first != nullptr ? "others" : "ranks";
  for (const auto& [key, spans] : groups) {
    start_line(out, std::exchange(heading, ""));
    out += ranks_text(spans) + ' ' + std::get<std::string>(key);
  }
  if (job.missing.empty()) return;
  start_line(out, "missing");
  out += job.is_whole ? ranks_text(job.missing) + " left no record"
                      : "this record does not have " + ranks_text(job.missing);
  if (job.first != nullptr) out += ", and may have failed sooner";
}

void write_earlier(std::string& out, const Job& job) {
  if (job.earlier.empty()) return;
  start_line(out, "earlier");
  out += "the job was restarted";
  if (const Rank* first = first_to_fail(job.earlier)) {
    format_to(out, ", and before that rank {} failed first: ", {first->number});
    out += cause_text(*first);
  }
}

/// Machines' clocks are never corrected, but the report says where it has relied on them.
void write_clocks(std::string& out, const Job& job) {
  // Less may be a rank that closed its connections on its way out, or a launcher that was slow.
  constexpr double least_lead = 5, least_gap = 60;
  const Rank *rival = nullptr, *lost = nullptr, *began_last = nullptr, *ended_first = nullptr;
  const auto end_of = [](const Rank* rank) { return rank->run->program.ended.value_or(1e300); };
  for (const Rank& rank : job.ranks) {
    if (began_last == nullptr || rank.run->program.started > began_last->run->program.started) {
      began_last = &rank;
    }
    if (ended_first == nullptr || end_of(&rank) < end_of(ended_first)) ended_first = &rank;
    if (job.first == nullptr || rank.process->host == job.first->process->host) continue;
    if (rank.fate == Fate::failed && (rival == nullptr || rank.time < rival->time)) rival = &rank;
    if (rank.fate == Fate::lost_peer && (lost == nullptr || rank.time < lost->time)) lost = &rank;
  }
  const char* heading = "clocks";
  if (rival != nullptr) {
    start_line(out, std::exchange(heading, ""));
    format_to(out, "rank {} failed {} later, if the clocks of {} and {} agree",
              {rival->number, seconds_text(rival->time - job.first->time), job.first->process->host,
               rival->process->host});
  }
  if (began_last == nullptr) return;
  const double gap = began_last->run->program.started - end_of(ended_first);
  if (gap > least_gap && began_last->process->host != ended_first->process->host) {
    start_line(out, heading);
    format_to(out, "{} ended {} before {} began: their clocks differ, or these are two jobs",
              {ended_first->process->host, seconds_text(gap), began_last->process->host});
  } else if (lost != nullptr && job.first->time - lost->time > least_lead) {
    start_line(out, heading);
    format_to(out,
              "rank {} on {} lost a peer {} sooner: the clocks differ, or the cause is another",
              {lost->number, lost->process->host, seconds_text(job.first->time - lost->time)});
  }
}

}  // namespace

std::string summary_text(const Job& job) {
  std::string out = headline(job);
  if (const Rank* first = job.first) {
    const RecordedProcess& process = *first->process;
    start_line(out, "where");
    format_to(out, "on {}, {} into its run",
              {process.host, seconds_text(first->time - first->run->program.started)});
    const std::string ending = ending_text(process);
    if (first->reason != nullptr && !ending.empty()) out += "; it then " + ending;
  }
  write_fates(out, job);
  write_earlier(out, job);
  write_clocks(out, job);
  for (const text::Row& note : job.notes) {
    std::string_view heading = note.heading;
    for (const std::string& line : note.lines) {
      start_line(out, std::exchange(heading, ""));
      out += line;
    }
  }
  return out;
}

}  // namespace plainfault::record
