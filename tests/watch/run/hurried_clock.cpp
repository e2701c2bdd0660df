// Replaces the monotonic clock in the whole process, so that a test of a long wait need not sit
// through it.
#include "hurried_clock.hpp"

#include <dlfcn.h>

#include <ctime>

namespace {

thread_local bool hurried = false;
thread_local long tenths = 0;

}  // namespace

void hurry_clock() { hurried = true; }

long hurried_seconds() { return tenths / 10; }

int read_clock(clockid_t clock, timespec* time) __asm__("clock_gettime");

int read_clock(clockid_t clock, timespec* time) {
  static const auto real =
      reinterpret_cast<int (*)(clockid_t, timespec*)>(dlsym(RTLD_NEXT, "clock_gettime"));
  const int status = real(clock, time);
  if (status != 0 || !hurried || clock != CLOCK_MONOTONIC) return status;
  const long nanoseconds = time->tv_nsec + ++tenths * 100'000'000;
  time->tv_sec += nanoseconds / 1'000'000'000;
  time->tv_nsec = nanoseconds % 1'000'000'000;
  return 0;
}
