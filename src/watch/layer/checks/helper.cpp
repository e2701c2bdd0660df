#include "watch/layer/checks/helper.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "watch/layer/journal.hpp"

namespace plainfault::bounds {
namespace {

template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// Over a socket, since writing to a pipe that has closed would end the program with a signal.
std::string converse(int socket, std::string_view question) {
  while (!question.empty()) {
    const ssize_t sent =
        uninterrupted([&] { return send(socket, question.data(), question.size(), MSG_NOSIGNAL); });
    if (sent < 0) return {};
    question.remove_prefix(static_cast<std::size_t>(sent));
  }
  shutdown(socket, SHUT_WR);
  std::string answer;
  std::string piece(1 << 16, '\0');
  for (;;) {
    const ssize_t got = uninterrupted([&] { return read(socket, piece.data(), piece.size()); });
    if (got <= 0) return answer;
    answer.append(piece, 0, static_cast<std::size_t>(got));
  }
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

int spawn(char* const* command, char* const* environment, int socket, pid_t& child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_adddup2(&actions, socket, stream);
  }
  // The helper ends itself by an alarm, which the calling thread may have blocked or ignored.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGALRM);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawn(&child, command[0], &actions, &attributes, command, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

std::string helper_file(const char* name) {
  return std::string(layers::checking().helpers) + '/' + name;
}

Reply ask_helper(const std::vector<std::string>& command,
                 const std::vector<std::string>& environment, std::string_view question) {
  const std::vector<char*> words = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);
  Reply reply;
  int ends[2] = {-1, -1};
  pid_t child = 0;
  const int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0
                        ? errno
                        : spawn(words.data(), variables.data(), ends[1], child);
  close(ends[1]);
  if (error == 0) reply.text = converse(ends[0], question);
  close(ends[0]);
  // The program may have reaped it already, so its answer is all that counts.
  if (error == 0) uninterrupted([&] { return waitpid(child, nullptr, 0); });
  if (error != 0) {
    reply.failure = "cannot run " + command[0] + ": " + std::generic_category().message(error);
  }
  return reply;
}

}  // namespace plainfault::bounds
