#include "record/rebind.hpp"

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <vector>

namespace plainfault::record {
namespace {

const Elf64_Phdr* segment_at(const dl_phdr_info& library, Elf64_Word type, const void* address) {
  for (const Elf64_Phdr* each = library.dlpi_phdr; each != library.dlpi_phdr + library.dlpi_phnum;
       ++each) {
    const Elf64_Addr offset =
        reinterpret_cast<Elf64_Addr>(address) - library.dlpi_addr - each->p_vaddr;
    if (each->p_type == type && (address == nullptr || offset < each->p_memsz)) return each;
  }
  return nullptr;
}

/// Where the library keeps the address that it calls for `symbol`, or null.
void** slot_of(const dl_phdr_info& library, const char* symbol) {
  const Elf64_Phdr* dynamic = segment_at(library, PT_DYNAMIC, nullptr);
  if (dynamic == nullptr) return nullptr;
  Elf64_Addr values[DT_JMPREL + 1] = {};
  for (auto* each = reinterpret_cast<const Elf64_Dyn*>(library.dlpi_addr + dynamic->p_vaddr);
       each->d_tag != DT_NULL; ++each) {
    if (each->d_tag > 0 && each->d_tag <= DT_JMPREL) values[each->d_tag] = each->d_un.d_ptr;
  }
  // glibc relocates these addresses, and musl does not.
  const auto address = [&](int tag) {
    return values[tag] + (values[tag] < library.dlpi_addr ? library.dlpi_addr : 0);
  };
  const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
  const auto* calls = reinterpret_cast<const Elf64_Rela*>(address(DT_JMPREL));
  for (std::size_t index = 0; index < values[DT_PLTRELSZ] / sizeof *calls; ++index) {
    if (std::strcmp(names + symbols[ELF64_R_SYM(calls[index].r_info)].st_name, symbol) == 0) {
      return reinterpret_cast<void**>(library.dlpi_addr + calls[index].r_offset);
    }
  }
  return nullptr;
}

void* target_of(const dl_phdr_info& library, const char* symbol, void* bound) {
  if (bound != nullptr && segment_at(library, PT_LOAD, bound) == nullptr) return bound;
  // This may be the loader's stub, which would write over the replacement when it is first called.
  if (void* global = dlsym(RTLD_DEFAULT, symbol)) return global;
  void* handle = dlopen(library.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? dlsym(handle, symbol) : nullptr;
}

bool store(const dl_phdr_info& library, void** slot, void* function) {
  const auto size = static_cast<Elf64_Addr>(sysconf(_SC_PAGESIZE));
  auto* page = reinterpret_cast<char*>(reinterpret_cast<Elf64_Addr>(slot) / size * size);
  // The loader protects only the pages that this segment fills to their end.
  const bool guarded = segment_at(library, PT_GNU_RELRO, page + size - 1) != nullptr;
  if (guarded && mprotect(page, size, PROT_READ | PROT_WRITE) != 0) return false;
  __atomic_store_n(slot, function, __ATOMIC_RELEASE);
  if (guarded) mprotect(page, size, PROT_READ);
  return true;
}

std::vector<dl_phdr_info> loaded_libraries() {
  std::vector<dl_phdr_info> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<dl_phdr_info>*>(list)->push_back(*info);
        return 0;
      },
      &loaded);
  return loaded;
}

}  // namespace

bool replace_pointer(void** slot, void* function) {
  for (const dl_phdr_info& each : loaded_libraries()) {
    if (segment_at(each, PT_LOAD, slot) != nullptr) return store(each, slot, function);
  }
  return false;
}

bool rebind(std::string_view library, const char* symbol, void* replacement, void** original) {
  bool rebound = false;
  for (const dl_phdr_info& each : loaded_libraries()) {
    const std::string_view path = each.dlpi_name;
    if (path.substr(path.rfind('/') + 1, library.size()) != library) continue;
    void** slot = slot_of(each, symbol);
    if (slot == nullptr) continue;
    if (*original == nullptr) *original = target_of(each, symbol, *slot);
    rebound |= *original != nullptr && store(each, slot, replacement);
  }
  return rebound;
}

}  // namespace plainfault::record
#else
bool plainfault::record::replace_pointer(void**, void*) { return false; }
bool plainfault::record::rebind(std::string_view, const char*, void*, void**) { return false; }
#endif
