#include "watch/collector/collector.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <plainfault/core/format.hpp>

#include <thread>

#include "page/outputs.hpp"
#include "page/page.hpp"
#include "record/job/wording.hpp"
#include "record/json_file.hpp"
#include "watch/collector/host_name.hpp"
#include "watch/collector/processes.hpp"

namespace plainfault::watch {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

class Collector {
 public:
  Collector(const RunOptions& options, int socket, const std::string& secret, pid_t program)
      : run_{options, Code(std::getenv("OPENCL_LAYERS")), {}, journal::now(), program, host_name()},
        processes_(run_, socket, secret) {}

  Ending watch(int socket, int news, bool& failed) {
    // A folder then tells a rank whose machine went down from one that never began.
    changed_ = !run_.options.output_folder.empty();
    if (changed_) next_save_ = Clock::now();
    for (bool has_news = false; !has_news;) {
      save_now_and_then();
      std::vector<pollfd> sources = {{news, POLLIN, 0}, {socket, POLLIN, 0}};
      run_.ranks.add_sources(sources);
      const bool is_busy = processes_.any_running() || run_.ranks.any_running() || changed_;
      poll(sources.data(), sources.size(), is_busy ? 100 : -1);
      has_news = sources[0].revents != 0;
      // First, since a rank's status may be gone once its launcher has seen it.
      changed_ |= run_.ranks.note_endings();
      changed_ |= processes_.read();
      if (run_.found_fault()) failed = true;
    }
    LastNews last;
    std::optional<int> status;
    if (read(news, &last, sizeof last) == sizeof last) status = last.status;
    // Otherwise the kernel is killing the program, as it has the wrapper.
    if (!status) std::this_thread::sleep_for(100ms);
    Ending ending = processes_.finish(status);
    run_.ranks.program_ended(status, last.stopped);
    return ending;
  }

  bool conclude(const Ending& ending) {
    const RunOptions& options = run_.options;
    add_gaps(ending);
    Record record = gather();
    std::string text;
    if (!options.quiet) {
      text = memory_summary(options, record, run_.code, ending) +
             run_.events_left.summary(run_.code) + run_.console.summary(record) +
             run_.cuda_start.summary();
    }
    // With no process, the summary has said all that there is to say.
    if (options.quiet ? run_.accesses.has_gap() : ending.processes != 0)
      text += run_.accesses.summary();
    const bool failed = run_.found_fault() || (options.strict && run_.accesses.has_gap());
    if (failed && options.is_rank) {
      text +=
          "plainfault: this rank keeps its exit status, so that the job goes on; see "
          "--fault-status\n";
    }
    // The user asked for that, and the summary need not repeat it. The record may go to others.
    if (!options.checking.enabled) {
      run_.accesses.add_gap("no kernel was checked, since --no-bounds was given");
      record = gather();
    }
    // Otherwise a test of an error path would seem to have passed.
    if (options.fail_allocation != 0 && !run_.injected) {
      text += fmt::format(
          "plainfault: --fail-allocation {} did nothing, as no process was seen to get that far\n",
          options.fail_allocation);
    }
    const auto save = [&](const std::string& file, auto write) {
      try {
        if (file.empty()) return;
        page::require_replaceable(file);  // The program may have written it since.
        write();
      } catch (const FileError& error) {
        text += fmt::format("plainfault: {}\n", error.what());
      }
    };
    if (!options.output.empty() || !options.page.empty()) resolve_stacks(record);
    save(options.output, [&] { save_record(record, options.output); });
    save(options.page, [&] {
      page::Sources sources = options.quotes_source ? page::Sources::anywhere() : page::Sources();
      page::save_page(record, record::job_of(record), options.page, sources);
      if (!sources.quoted().empty()) text += page::what_was_written(options.page, sources) + '\n';
    });
    if (!options.quiet) text += job_summary(record);
    // Last, since nobody may be reading.
    Console::print(text);
    return failed;
  }

 private:
  void add_gaps(const Ending& ending) {
    for (const std::string& gap : run_.options.gaps) run_.accesses.add_gap(gap);
    if (!run_.options.checking.enabled) return;
    if (ending.processes == 0 && ending.inner_runs == 0) {
      run_.accesses.add_gap("nothing was checked, since no call was seen");
    }
    if (ending.running != 0)
      run_.accesses.add_gap("processes that outlive the program are not checked");
  }

  /// One machine's ranks can say nothing of which failed first, unless they are all there are.
  [[nodiscard]] std::string job_summary(const Record& record) const {
    const std::string& folder = run_.options.output_folder;
    const std::optional<record::Job> job = record::job_of(record);
    std::string text;
    if (job && job->missing.empty() && job->has_failed()) {
      text = "plainfault: " + record::summary_text(*job) + '\n';
    }
    if (!folder.empty() && record.runs[0].program.rank.value_or(0) == 0) {
      format_to(text, "plainfault: for the whole job, give \"{}\" to `plainfault report`\n",
                {folder});
    }
    return text;
  }

  Record gather() {
    Record record;
    processes_.add_to(record);
    mark_passed_on(record);
    run_.accesses.add_to(record);
    for (RecordedFault& fault : record.faults) {
      if (!fault.time && fault.seconds) fault.time = run_.start_time + *fault.seconds;
    }
    if (run_.ranks.is_job() || !run_.options.output_folder.empty()) run_.ranks.add_to(record);
    return record;
  }

  void resolve_stacks(Record& record) const {
    for (RecordedLedger& ledger : record.ledgers) {
      for (auto& site : ledger.sites) site.stack = run_.code.resolve(Code::places_of(site.stack));
    }
  }

  /// For when everything is killed at once, as a container is. It takes at most 1% of the time.
  void save_now_and_then() {
    const Clock::time_point start = Clock::now();
    if (!changed_ || start < next_save_) return;
    changed_ = false;
    if (run_.options.output.empty() || record::is_stream(run_.options.output)) return;
    try {
      page::require_replaceable(run_.options.output);
      Record record = gather();
      resolve_stacks(record);
      save_record(record, run_.options.output);
    } catch (const FileError&) {
      // The disk may have room by the end, and if not, that save says so.
    }
    next_save_ = Clock::now() + std::max<Clock::duration>(2s, 100 * (Clock::now() - start));
  }

  Run run_;
  Processes processes_;
  bool changed_ = false;
  Clock::time_point next_save_ = Clock::now() + 2s;
};

}  // namespace

void collect(const RunOptions& options, int socket, const std::string& secret, pid_t program,
             int news, bool& failed) {
  // A strict run whose collector dies has a gap.
  failed = options.strict;
  // Never destroyed: the user is waiting for this process to end.
  Collector& collector = *new Collector(options, socket, secret, program);
  failed = collector.conclude(collector.watch(socket, news, failed));
}

}  // namespace plainfault::watch
