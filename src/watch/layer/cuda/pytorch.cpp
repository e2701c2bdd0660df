#include "watch/layer/cuda/pytorch.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>

#include "record/torch_reports.hpp"
#include "watch/layer/cuda/devices.hpp"
#include "watch/layer/cuda/streams.hpp"
#include "watch/layer/python.hpp"
#include "watch/layer/stacks/loaded_code.hpp"

namespace plainfault::layers::cuda {
namespace {

using record::TorchDevice;

constexpr char library[] = "libc10_cuda.so";

record::TorchReports beneath;

struct Answer {
  std::uint64_t bytes = 0;
  DriverCode driver;
};
thread_local Answer last_answer;

void report_use(void* block, std::int64_t change, std::size_t allocated, std::size_t reserved,
                TorchDevice where) {
  static std::atomic<std::uint64_t> rounds_seen{0};
  if (Device* device = change != 0 ? device_at(where.index) : nullptr) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    const StackId stack = capture_stack(UnderPython::nothing);
    if (change < 0) {
      device->write(journal::BlockFreed{0, address, stack});
    } else {
      // Every layer of a model launches kernels, so here a step must have waited for them too.
      const std::uint64_t rounds = streams().rounds();
      const bool new_step = rounds_seen != rounds && rounds_seen.exchange(rounds) != rounds;
      last_answer = {};
      device->write(
          journal::BlockAllocated{0, address, static_cast<std::uint64_t>(change), stack, new_step});
    }
  }
  note_pytorch();
  beneath.use(block, change, allocated, reserved, where);
}

void report_failure(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                    TorchDevice where) {
  const Answer answer = std::exchange(last_answer, {});
  if (Device* device = device_at(where.index)) {
    journal::Wanted wanted;
    // A small block needs a whole segment.
    wanted.bytes = std::max(static_cast<std::uint64_t>(bytes), answer.bytes);
    wanted.stack = capture_stack(UnderPython::nothing);
    device->failed(
        std::move(wanted), answer.driver, free_at(where.index),
        python_explains_cuda_memory ? journal::Sequel::explained : journal::Sequel::none);
  }
  beneath.failure(bytes, allocated, reserved, where);
}

/// Where the allocator's code is, once it is hooked.
struct Allocator {
  std::atomic<std::uint64_t> looked_at{0};
  std::atomic<bool> is_hooked{false};
  std::atomic<bool> is_settled{false};
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
};

/// A fork keeps the hooks, so the child keeps this too.
Allocator allocator;

void find_code() {
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void*) {
        const char* name = std::strrchr(file->dlpi_name, '/');
        if (name == nullptr || std::strcmp(name + 1, library) != 0) return 0;
        for (const auto& part : ListView<ElfW(Phdr)>(file->dlpi_phdr, file->dlpi_phnum)) {
          if (part.p_type == PT_LOAD) allocator.bytes = part.p_vaddr + part.p_memsz;
        }
        allocator.start = file->dlpi_addr;
        return 1;
      },
      nullptr);
}

void hook() {
  const std::uint64_t libraries = loads_and_unloads();
  if (allocator.looked_at == libraries) return;
  const std::lock_guard lock(per_process<std::mutex>());
  if (!allocator.is_settled) find_code();
  if (allocator.bytes != 0 && !allocator.is_settled) {
    // Each tensor is then an allocation of the driver's, and no block is reported.
    const char* uncached = std::getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
    if (uncached == nullptr || std::strcmp(uncached, "0") == 0) {
      if_heap_allows([] {
        allocator.is_hooked = record::rebind(library, {report_use, report_failure}, beneath);
      });
    }
    allocator.is_settled = true;
  }
  allocator.looked_at = libraries;
}

}  // namespace

bool is_for_pytorch() noexcept {
  if (!allocator.is_settled) hook();
  if (!allocator.is_hooked) return false;
  std::uint64_t addresses[24];
  std::uint64_t* end = addresses + return_addresses(addresses, std::size(addresses));
  return std::any_of(addresses, end, [](std::uint64_t address) {
    return address - allocator.start < allocator.bytes;
  });
}

void pytorch_was_given(std::uint64_t bytes, const DriverCode& answer) noexcept {
  last_answer = {answer.code != success ? bytes : 0, answer};
}

}  // namespace plainfault::layers::cuda
