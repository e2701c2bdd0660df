#include "watch/layer/cuda/pytorch.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>

#include "record/torch_reports.hpp"
#include "watch/layer/cuda/checked/ranges.hpp"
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

/// What this thread has asked the allocator for, before that rounds it up. 0 if it is not known.
thread_local std::size_t requested = 0;

/// c10::Allocator::allocate, with the place of its result, as x86-64 passes that.
void* (*allocate_beneath)(void* result, void* self, std::size_t bytes) = nullptr;

void* allocate_exactly(void* result, void* self, std::size_t bytes) {
  requested = bytes;
  return allocate_beneath(result, self, bytes);
}

/// It is the first virtual function after the destructor, in each version that reports its blocks.
void learn_exact_sizes([[maybe_unused]] std::uint64_t start, [[maybe_unused]] std::uint64_t bytes) {
#ifdef __x86_64__
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void* symbol =
      handle != nullptr ? dlsym(handle, "_ZN3c104cuda20CUDACachingAllocator9allocatorE") : nullptr;
  if (symbol == nullptr) dlerror();
  void*** object = symbol != nullptr ? *static_cast<void****>(symbol) : nullptr;
  if (object == nullptr || reinterpret_cast<std::uintptr_t>((*object)[2]) - start >= bytes) return;
  allocate_beneath = reinterpret_cast<decltype(allocate_beneath)>((*object)[2]);
  record::replace_pointer(*object + 2, reinterpret_cast<void*>(allocate_exactly));
#endif
}

void report_use(void* block, std::int64_t change, std::size_t allocated, std::size_t reserved,
                TorchDevice where) {
  static std::atomic<std::uint64_t> rounds_seen{0};
  if (Device* device = change != 0 ? device_at(where.index) : nullptr) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    const StackId stack = capture_stack(UnderPython::nothing);
    if (change < 0) {
      remove_range(Use::block, address);
      device->write(journal::BlockFreed{0, address, stack});
    } else {
      // Every layer of a model launches kernels, so here a step must have waited for them too.
      const std::uint64_t rounds = streams().rounds();
      const bool new_step = rounds_seen != rounds && rounds_seen.exchange(rounds) != rounds;
      last_answer = {};
      const auto bytes = static_cast<std::uint64_t>(change);
      const std::uint64_t exact = std::exchange(requested, 0);
      add_range(Use::block, address, exact != 0 && exact <= bytes ? exact : bytes, stack);
      device->write(journal::BlockAllocated{0, address, bytes, stack, new_step});
    }
  }
  note_pytorch();
  beneath.use(block, change, allocated, reserved, where);
}

void report_failure(std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                    TorchDevice where) {
  const Answer answer = std::exchange(last_answer, {});
  requested = 0;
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
  const BetweenForks held;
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
    if (allocator.is_hooked && checks_ptx()) learn_exact_sizes(allocator.start, allocator.bytes);
    allocator.is_settled = true;
  }
  allocator.looked_at = libraries;
}

}  // namespace

void look_for_pytorch() noexcept {
  if (!allocator.is_settled) hook();
}

bool is_for_pytorch() noexcept {
  look_for_pytorch();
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
