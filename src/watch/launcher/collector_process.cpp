#include "watch/launcher/collector_process.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <random>

#include "record/json_file.hpp"
#include "watch/collector/console.hpp"
#include "watch/launcher/child.hpp"

namespace plainfault::watch {
namespace {

constexpr pid_t never_started = -1;

std::string random_word() {
  std::random_device random;
  std::string word;
  while (word.size() < journal::word_size) word += fmt::format("{:08x}", random());
  return word;
}

/// A process reports only to the innermost run, which one further out could not otherwise know.
void tell_outer_run(int socket) {
  sockaddr_un outer{};
  journal::Hello hello{{}, journal::inner_run};
  if (!journal::find_collector(outer, hello)) return;
  sendto(socket, &hello, sizeof hello, MSG_DONTWAIT | MSG_NOSIGNAL,
         reinterpret_cast<const sockaddr*>(&outer), journal::address_size);
}

void serve(const RunOptions& options, int socket, const std::string& secret, int news,
           bool& failed) try {
  setsid();
  let_go_of(STDIN_FILENO);
  if (!record::is_stream(options.output) && !record::is_stream(options.page)) {
    let_go_of(STDOUT_FILENO);
    let_go_of_inherited();
  }
  pid_t program = 0;
  // With no word at all, the wrapper was killed, and the program may have run even so.
  if (read(news, &program, sizeof program) == sizeof program && program == never_started) return;
  collect(options, socket, secret, program, news, failed);
} catch (const std::exception& error) {
  Console::print(fmt::format("plainfault: the program is watched no longer: {}\n", error.what()));
}

}  // namespace

CollectorProcess::CollectorProcess(const RunOptions& options) {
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

  void* shared =
      mmap(nullptr, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(shared != MAP_FAILED);
  failed_ = static_cast<bool*>(shared);
  pid_ = fork();
  require(pid_ >= 0);
  if (pid_ == 0) {
    close(ends[1]);
    serve(options, listener, secret, ends[0], *failed_);
    _exit(0);
  }
  close(listener);
  close(ends[0]);
  news_ = ends[1];
  setenv(journal::collector_variable, (name + secret).c_str(), 1);
}

CollectorProcess::~CollectorProcess() {
  if (!started_) program_started(never_started);
}

void CollectorProcess::program_started(pid_t program) {
  started_ = true;
  // A failure means that it has died, which program_ended() reports.
  std::ignore = write(news_, &program, sizeof program);
}

bool CollectorProcess::program_ended(const LastNews& news) {
  std::ignore = write(news_, &news, sizeof news);
  int own_status = 0;
  waitpid(pid_, &own_status, 0);
  if (WIFSIGNALED(own_status)) {
    Console::print(fmt::format(
        "plainfault: its collector ended by signal {}, so the rest of the run was not watched\n",
        WTERMSIG(own_status)));
  }
  return *failed_;
}

}  // namespace plainfault::watch
