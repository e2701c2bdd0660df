// Has the kernels of a module run in the interpreter.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "doubles/cuda/driver/state.hpp"
#include "doubles/cuda/ptx/run.hpp"

namespace cuda_double {
namespace {

struct Kernel {
  std::shared_ptr<const ptx::Module> module;
  const ptx::Function& function;
};

// Mappings that touch make one allocation.
ptx::Allocation allocation_at(ptx::Bits address) {
  if (!reachable(running, address, 1)) return {};
  const auto* found = find_block(address);
  ptx::Bits start = found->first, end = start + found->second.bytes;
  const auto is_mapping = [](ptx::Bits at) {
    return reachable(running, at, 1) && find_block(at)->second.kind == Block::mapped;
  };
  while (is_mapping(start) && is_mapping(start - 1)) start = find_block(start - 1)->first;
  while (is_mapping(start) && is_mapping(end)) end += find_block(end)->second.bytes;
  return {start, end - start};
}

// As on a GPU, all of a page is mapped if any allocation is in it.
bool is_mapped(ptx::Bits address, std::size_t bytes) {
  if (reachable(running, address, bytes)) return true;
  const ptx::Bits page = address / page_bytes * page_bytes;
  const auto after = driver.blocks.upper_bound(page + (page_bytes - 1));
  if (after == driver.blocks.begin()) return false;
  const auto& [start, block] = *std::prev(after);
  return start + block.bytes > page &&
         (block.kind == Block::plain || block.kind == Block::managed ||
          block.kind == Block::pooled);
}

int run_kernel(const void* closure, const Shape& shape, const char* parameters) {
  const Kernel& kernel = *static_cast<const Kernel*>(closure);
  std::ofstream log;
  const ptx::Surroundings surroundings = {allocation_at, is_mapped,
                                          [&](const std::string& line) {
                                            if (driver.settings.stray_log.empty()) return;
                                            if (!log.is_open())
                                              log.open(driver.settings.stray_log, std::ios::app);
                                            log << line << '\n';
                                          },
                                          driver.settings.run_ptx == "lenient"};
  return ptx::run(*kernel.module, kernel.function, shape, parameters, surroundings);
}

// Apart from the program's allocations, which then lie the same way whatever modules are loaded.
void place_variables(ptx::Module& module, Code& code) {
  for (ptx::Variable& variable : module.variables) {
    if (variable.space != ptx::Space::global || variable.bytes == 0) continue;
    void* memory = mmap(nullptr, variable.bytes + 1, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    variable.address = add_block({Block::uncharged, variable.bytes, nullptr, 0},
                                 reinterpret_cast<CUdeviceptr>(memory));
    code.variables[variable.name] = variable.address;
    code.image.variable_bytes[variable.name] = variable.bytes;
  }
  ptx::initialize_variables(module);
}

void keep(const std::string& text) {
  static int kept = 0;
  std::ofstream(driver.settings.ptx_folder + "/" + std::to_string(getpid()) + "-" +
                std::to_string(++kept) + ".ptx")
      << text;
}

}  // namespace

void interpret(Code& code) {
  if (code.image.ptx.empty()) return;
  if (!driver.settings.ptx_folder.empty()) keep(code.image.ptx);
  const auto module = std::make_shared<ptx::Module>();
  try {
    *module = ptx::parse(code.image.ptx);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "CUDA double: cannot read PTX: %s\n", error.what());
    throw CUDA_ERROR_INVALID_PTX;
  }
  place_variables(*module, code);
  for (const ptx::Function& function : module->functions) {
    const auto found = code.image.entries.find(function.name);
    if (!function.is_defined || found == code.image.entries.end()) continue;
    Entry& entry = *found->second;
    require(entry.parameter_bytes() == function.parameter_bytes, CUDA_ERROR_INVALID_IMAGE);
    entry.most_threads = static_cast<int>(function.most_threads);
    entry.static_shared_bytes = static_cast<int>(ptx::static_shared_bytes(*module, function));
    entry.most_shared_bytes -= entry.static_shared_bytes;
    require(entry.most_shared_bytes >= 0, CUDA_ERROR_INVALID_PTX);
    entry.interpreted = std::make_shared<Kernel>(Kernel{module, function});
    entry.closure = entry.interpreted.get();
    entry.body = run_kernel;
  }
}

}  // namespace cuda_double
