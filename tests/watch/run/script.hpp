// The subjects of these tests know nothing of plainfault. Each follows a script: its arguments.
#pragma once

#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

class Script {
 public:
  explicit Script(char** arguments) : next_(arguments + 1) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
  }

  bool done() const { return *next_ == nullptr; }
  std::string word() { return *next_++; }
  unsigned long long number() { return std::strtoull(*next_++, nullptr, 0); }

  /// The steps that need no API.
  void follow(const std::string& step) {
    if (step == "say") {
      std::fprintf(stderr, "%s\n", word().c_str());
    } else if (step == "raise") {
      std::raise(static_cast<int>(number()));
    } else if (step == "abort") {
      std::abort();
    } else if (step == "exit") {
      std::exit(static_cast<int>(number()));
    } else if (step == "pause") {
      std::puts("paused");
      std::getchar();
    } else if (step == "ticks") {
      std::signal(SIGALRM, [](int) {});
      const itimerval often = {{0, 200}, {0, 200}};
      setitimer(ITIMER_REAL, &often, nullptr);
    } else if (step == "close-all") {
      for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
    } else if (step == "scribble") {
      std::ifstream maps("/proc/self/maps");
      for (std::string line; std::getline(maps, line);) {
        if (line.find("/SYSV") == std::string::npos) continue;
        std::memset(reinterpret_cast<void*>(std::stoull(line, nullptr, 16)), 0xAB, 4096);
      }
    } else if (step == "fork") {
      // The child follows the script as far as "join", and the parent from there.
      if (fork() == 0) return;
      wait(nullptr);
      while (word() != "join") continue;
    } else if (step == "join") {
      _exit(0);
    } else {
      std::fprintf(stderr, "unknown step %s\n", step.c_str());
      std::exit(99);
    }
  }

 private:
  char** next_;
};
