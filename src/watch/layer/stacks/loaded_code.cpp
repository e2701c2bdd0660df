#include "watch/layer/stacks/loaded_code.hpp"

#include <link.h>
#include <unistd.h>

#include <cstdlib>

namespace plainfault::layers {
namespace {

journal::CodeFound find_code(std::uint64_t address) {
  constexpr std::uint64_t page = 4096;
  struct Search {
    std::uint64_t address, start, end, bias;
    const char* name;
  } search = {address, address & ~(page - 1), (address | (page - 1)) + 1, 0, nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* context) {
        Search& found = *static_cast<Search*>(context);
        for (const auto& part : ListView<ElfW(Phdr)>(file->dlpi_phdr, file->dlpi_phnum)) {
          const std::uint64_t start = file->dlpi_addr + part.p_vaddr;
          if (part.p_type != PT_LOAD || found.address - start >= part.p_memsz) continue;
          found = {found.address, start, start + part.p_memsz, file->dlpi_addr, file->dlpi_name};
          return 1;
        }
        return 0;
      },
      &search);
  journal::CodeFound code{search.start, search.end, search.bias, {}};
  if (search.name == nullptr) return code;
  char path[PATH_MAX];
  const char* name = *search.name == '\0' ? "/proc/self/exe" : search.name;
  code.path = realpath(name, path) != nullptr ? path : search.name;
  return code;
}

std::atomic<int> readers{0};
std::atomic<int> forks{0};

/// It gives up in the end, since a reader's own thread may fork from a signal's handler.
bool await_none(const std::atomic<int>& count) {
  for (int left = 20'000; left != 0; --left) {
    if (count <= 0) return true;
    usleep(100);
  }
  return false;
}

[[gnu::constructor]] void watch_forks() {
  pthread_atfork([] { ++forks, await_none(readers); }, [] { --forks; },
                 [] { forks = readers = 0; });
}

}  // namespace

BetweenForks::BetweenForks() noexcept {
  ++readers;
  for (bool is_patient = true; is_patient && forks != 0; ++readers) {
    --readers;
    is_patient = await_none(forks);
  }
}

BetweenForks::~BetweenForks() { --readers; }

std::uint64_t loads_and_unloads(const BetweenForks&) noexcept {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* result) {
        *static_cast<std::uint64_t*>(result) = file->dlpi_adds + file->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

void LoadedCode::describe(ListView<std::uint64_t> addresses, std::uint64_t epoch,
                          Journal& journal) {
  constexpr std::size_t max_ranges = 256;
  if (std::exchange(epoch_, epoch) != epoch || described_.size() > max_ranges) described_.clear();
  for (const std::uint64_t address : addresses) {
    if (described_.find(address) != nullptr) continue;
    journal::CodeFound code = find_code(address);
    journal.write(code);
    described_.add({code.start, code.end - code.start, {}});
  }
}

}  // namespace plainfault::layers
