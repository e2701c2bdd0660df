#include "watch/collector/collector.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <list>
#include <random>
#include <thread>

#include "page/page.hpp"
#include "watch/collector/extension.hpp"
#include "watch/collector/process.hpp"
#include "watch/collector/summary.hpp"
#include "watch/launcher/child.hpp"

namespace plainfault::tools {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int found_fault_status = 1;
constexpr pid_t never_started = -1;

std::string random_word() {
  std::random_device random;
  std::string word;
  while (word.size() < journal::word_size) word += fmt::format("{:08x}", random());
  return word;
}

std::string host_name() {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  return name;
}

/// Whether the output can be written only once.
bool is_stream(const std::string& output) {
  std::error_code ignored;
  return output.rfind("/dev/std", 0) == 0 || output.rfind("/dev/fd/", 0) == 0 ||
         output.rfind("/proc/self/fd/", 0) == 0 || std::filesystem::is_other(output, ignored);
}

/// A process reports only to the innermost run, which one further out could not otherwise know.
void tell_outer_run(int socket) {
  sockaddr_un outer{};
  journal::Hello hello{{}, journal::inner_run};
  if (!journal::find_collector(outer, hello)) return;
  sendto(socket, &hello, sizeof hello, MSG_DONTWAIT | MSG_NOSIGNAL,
         reinterpret_cast<const sockaddr*>(&outer), journal::address_size);
}

class Collection {
 public:
  Collection(const RunOptions& options, int socket, std::string secret, pid_t program)
      : run_{options, Code(std::getenv("OPENCL_LAYERS")), {}, journal::now(), program, host_name()},
        socket_(socket),
        secret_(std::move(secret)) {}

  /// Works until `news` gives the program's status, or closes.
  void collect(int news) {
    for (pollfd sources[] = {{socket_, POLLIN, 0}, {news, POLLIN, 0}}; sources[1].revents == 0;) {
      poll(sources, 2, processes_.empty() && !changed_ ? -1 : 100);
      accept_rings();
      read_rings();
      if (sources[1].revents == 0) save_now_and_then();
    }
    int status = 0;
    if (read(news, &status, sizeof status) == sizeof status) {
      ending_.status = status;
    } else {
      // The kernel is killing the program, as it has the wrapper.
      std::this_thread::sleep_for(100ms);
    }
    read_rings();
    ending_.running = processes_.size();
    while (!processes_.empty()) retire(processes_.begin());
    const bool program_exited = ending_.status && WIFEXITED(*ending_.status);
    for (const Ended& ended : ended_) {
      if (!(ended.is_program ? program_exited : ended.exited)) continue;
      for (const RecordedLedger& ledger : ended.record.ledgers)
        ending_.exited.insert(ledger.process);
    }
    close(socket_);
  }

  void conclude() {
    const RunOptions& options = run_.options;
    Record record = gather();
    std::string text;
    if (!options.quiet) {
      text = memory_summary(record, run_.code, ending_) + run_.console.summary();
      for (const Extension* extension : Extension::all()) text += extension->summary();
    }
    // Otherwise a test of an error path would seem to have passed.
    if (options.fail_allocation != 0 && !run_.injected) {
      text += fmt::format(
          "plainfault: --fail-allocation {} did nothing, as no process was seen to get that far\n",
          options.fail_allocation);
    }
    const auto save = [&](const std::string& file,
                          void (*write)(const Record&, const std::filesystem::path&)) {
      try {
        if (!file.empty()) write(record, file);
      } catch (const FileError& error) {
        text += fmt::format("plainfault: {}\n", error.what());
      }
    };
    if (!options.output.empty() || !options.page.empty()) resolve_stacks(record);
    save(options.output, save_record);
    save(options.page, save_page);
    // Last, since nobody may be reading.
    Console::print(text);
  }

 private:
  using Processes = std::list<std::unique_ptr<Process>>;

  struct Ended {
    Record record;
    bool is_program;
    bool exited;
  };

  void accept_rings() {
    for (;;) {
      journal::Hello hello;
      alignas(cmsghdr) char control[CMSG_SPACE(sizeof(ucred))];
      iovec body = {&hello, sizeof hello};
      msghdr message{};
      message.msg_iov = &body;
      message.msg_iovlen = 1;
      message.msg_control = control;
      message.msg_controllen = sizeof control;
      const ssize_t size = recvmsg(socket_, &message, MSG_DONTWAIT);
      if (size < 0) return;
      if (size != sizeof hello || secret_ != std::string_view(hello.secret, journal::word_size)) {
        continue;
      }
      if (hello.ring == journal::inner_run) {
        ++ending_.inner_runs;
        continue;
      }
      ucred sender;
      std::memcpy(&sender, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof sender);
      if (auto process = Process::accept(run_, sender.pid, hello.ring)) {
        processes_.push_back(std::move(process));
        ++ending_.processes;
      }
    }
  }

  void read_rings() {
    for (auto process = processes_.begin(); process != processes_.end();) {
      changed_ |= (*process)->read();
      process = (*process)->running() ? std::next(process) : retire(process);
    }
  }

  /// A test runner may start any number of processes, so only those that matter most are kept.
  Processes::iterator retire(Processes::iterator process) {
    constexpr std::size_t max_kept = 256;
    (*process)->finish();
    Record record;
    (*process)->add_to(record);
    if (!record.ledgers.empty() || !record.faults.empty()) {
      ended_.push_back({std::move(record), (*process)->is_program(), (*process)->exited()});
    }
    if (ended_.size() > max_kept) {
      const auto weight = [](const Ended& ended) {
        const Record& of = ended.record;
        std::uint64_t peak = 0;
        for (const auto& ledger : of.ledgers) peak = std::max(peak, ledger.totals.peak.bytes);
        return std::pair(!of.faults.empty(), peak);
      };
      ended_.erase(std::min_element(ended_.begin(), ended_.end(),
                                    [&](auto& a, auto& b) { return weight(a) < weight(b); }));
      ++ending_.left_out;
    }
    return processes_.erase(process);
  }

  Record gather() {
    Record record;
    for (const Ended& ended : ended_) record.merge(ended.record);
    for (const auto& process : processes_) process->add_to(record);
    for (const Extension* extension : Extension::all()) extension->add_to(record);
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
    if (run_.options.output.empty() || is_stream(run_.options.output)) return;
    try {
      Record record = gather();
      resolve_stacks(record);
      save_record(record, run_.options.output);
    } catch (const FileError&) {
      // The disk may have room by the end, and if not, that save says so.
    }
    next_save_ = Clock::now() + std::max<Clock::duration>(2s, 100 * (Clock::now() - start));
  }

  Run run_;
  int socket_;
  std::string secret_;
  Processes processes_;
  std::list<Ended> ended_;
  Ending ending_;
  bool changed_ = false;
  Clock::time_point next_save_ = Clock::now() + 2s;
};

int serve(const RunOptions& options, int socket, const std::string& secret, int news) try {
  setsid();
  let_go_of(STDIN_FILENO);
  if (!is_stream(options.output) && !is_stream(options.page)) {
    let_go_of(STDOUT_FILENO);
    let_go_of_inherited();
  }
  pid_t program = 0;
  // With no word at all, the wrapper was killed, and the program may have run even so.
  if (read(news, &program, sizeof program) == sizeof program && program == never_started) return 0;
  // Never destroyed: the user is waiting for this process to end.
  Collection& collection = *new Collection(options, socket, secret, program);
  collection.collect(news);
  collection.conclude();
  const auto& all = Extension::all();
  const bool found = std::any_of(all.begin(), all.end(), std::mem_fn(&Extension::found_fault));
  return found ? found_fault_status : 0;
} catch (const std::exception& error) {
  Console::print(fmt::format("plainfault: the program is watched no longer: {}\n", error.what()));
  return 0;
}

}  // namespace

Collector::Collector(const RunOptions& options) {
  const auto require = [](bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start the run");
  };
  const std::string name = random_word();
  const std::string secret = random_word();
  const sockaddr_un address = journal::socket_address(name);
  const int listener = private_descriptor(socket(AF_UNIX, SOCK_DGRAM, 0));
  const int yes = 1;
  require(setsockopt(listener, SOL_SOCKET, SO_PASSCRED, &yes, sizeof yes) == 0);
  require(bind(listener, reinterpret_cast<const sockaddr*>(&address), journal::address_size) == 0);
  tell_outer_run(listener);
  int ends[2];
  require(pipe(ends) == 0);
  for (int& end : ends) end = private_descriptor(end);

  pid_ = fork();
  require(pid_ >= 0);
  if (pid_ == 0) {
    close(ends[1]);
    _exit(serve(options, listener, secret, ends[0]));
  }
  close(listener);
  close(ends[0]);
  news_ = ends[1];
  setenv(journal::collector_variable, (name + secret).c_str(), 1);
}

Collector::~Collector() {
  if (!started_) program_started(never_started);
}

void Collector::program_started(pid_t program) {
  started_ = true;
  // A failure means that it has died, which program_ended() reports.
  std::ignore = write(news_, &program, sizeof program);
}

bool Collector::program_ended(int status) {
  std::ignore = write(news_, &status, sizeof status);
  int own_status = 0;
  waitpid(pid_, &own_status, 0);
  if (WIFSIGNALED(own_status)) {
    Console::print(fmt::format(
        "plainfault: its collector ended by signal {}, so the rest of the run was not watched\n",
        WTERMSIG(own_status)));
  }
  return WIFEXITED(own_status) && WEXITSTATUS(own_status) == found_fault_status;
}

}  // namespace plainfault::tools
