#include "watch/launcher/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <plainfault/core/format.hpp>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include "record/job/signals.hpp"
#include "watch/collector/wall_clock.hpp"

namespace plainfault::watch {
namespace {

sigset_t all_signals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

/// Raises a signal that is blocked, and has it act at once.
void suffer(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  sigprocmask(SIG_BLOCK, &one, nullptr);
}

/// The terminal signals the whole process group, so the program has had those already. Only a
/// hang-up goes to the session's leader alone, and only an alarm set before exec to this process.
bool is_for_program(const siginfo_t& signal, pid_t program) {
  if (signal.si_code <= 0) return signal.si_pid != program && signal.si_pid != getpid();
  const bool hang_up = signal.si_signo == SIGHUP || signal.si_signo == SIGCONT;
  return signal.si_signo == SIGALRM || (hang_up && getsid(0) == getpid());
}

bool stops_a_job(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

}  // namespace

void let_go_of(int descriptor) {
  const int nothing = open("/dev/null", O_RDWR);
  if (nothing < 0 || nothing == descriptor) return;
  dup2(nothing, descriptor);
  close(nothing);
}

void let_go_of_inherited() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    // What came through an exec cannot have this flag, and the command's own all do.
    if (descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0) close(descriptor);
  }
}

int private_descriptor(int descriptor) {
  const int moved = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
  if (moved < 0) throw std::system_error(errno, std::generic_category(), "cannot start the run");
  close(descriptor);
  return moved;
}

Child::Child() {
  const sigset_t all = all_signals();
  sigprocmask(SIG_BLOCK, &all, &mask_);
  // Were it ignored, the kernel would throw the program's status away.
  struct sigaction keep_status {};
  sigaction(SIGCHLD, &keep_status, &on_child_);
}

int Child::start(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  int ends[2] = {-1, -1};
  if (pipe(ends) != 0) ends[0] = -1;
  for (int& end : ends) end = private_descriptor(end);
  const pid_t wrapper = getpid();
  pid_ = fork();
  int error = pid_ < 0 ? errno : 0;
  if (pid_ == 0) {
    // SIGKILL is the one signal that cannot be passed on.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != wrapper) raise(SIGKILL);
    sigaction(SIGCHLD, &on_child_, nullptr);
    sigprocmask(SIG_SETMASK, &mask_, nullptr);
    execvp(words[0], words.data());
    error = errno;
    _exit(write(ends[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  close(ends[1]);
  const bool failed = error != 0 || read(ends[0], &error, sizeof error) > 0;
  close(ends[0]);
  if (!failed) return 0;
  std::string message;
  format_to(message, "plainfault: cannot run \"{}\": {}\n", {command[0], std::strerror(error)});
  std::fputs(message.c_str(), stderr);
  return error == ENOENT ? 127 : 126;
}

int Child::wait() {
  const sigset_t all = all_signals();
  bool stopped = false;
  int job_stop = 0;
  for (;;) {
    siginfo_t signal;
    if (sigwaitinfo(&all, &signal) < 0) continue;
    if (!asked_to_end_ && record::asks_to_end(static_cast<std::uint32_t>(signal.si_signo)))
      asked_to_end_ = wall_clock();
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG | WUNTRACED | WCONTINUED) == pid_) {
      if (WIFEXITED(status) || WIFSIGNALED(status)) return status;
      stopped = WIFSTOPPED(status);
      if (stopped && stops_a_job(WSTOPSIG(status))) job_stop = WSTOPSIG(status);
    }
    if (is_for_program(signal, pid_)) kill(pid_, signal.si_signo);
    if (stops_a_job(signal.si_signo)) job_stop = signal.si_signo;
    if (signal.si_signo == SIGCONT) job_stop = 0;
    // A shell learns that a job has stopped from this process. A bare SIGSTOP is not followed,
    // since whoever sent it will continue only the program.
    if (stopped && job_stop != 0) {
      stopped = false;
      suffer(std::exchange(job_stop, 0));
    }
  }
}

void Child::die_by(int signal) {
  // A second core file could replace the program's.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  suffer(signal);
  _exit(128 + signal);
}

}  // namespace plainfault::watch
