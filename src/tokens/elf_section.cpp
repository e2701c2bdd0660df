#include "tokens/elf_section.hpp"

#include <gelf.h>
#include <plainfault/core/format.hpp>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace plainfault::tokens {
namespace {

constexpr std::size_t max_section_bytes = 16 << 20;

[[noreturn]] void refuse(const char* format, std::initializer_list<Value> values) {
  std::string message;
  format_to(message, format, values);
  throw std::runtime_error(message);
}

}  // namespace

std::string read_token_section(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (!file) refuse("cannot open {}: {}", {path, std::strerror(errno)});

  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(fileno(file.get()), ELF_C_READ, nullptr),
                                                elf_end);
  if (!elf || elf_kind(elf.get()) != ELF_K_ELF) {
    refuse("{} is not an ELF file: give the linker's output, not a .bin, a .hex or the log",
           {path});
  }
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) != 0 || elf_nextscn(elf.get(), nullptr) == nullptr) {
    refuse("cannot read the sections of {}: is the file cut short?", {path});
  }
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* name = elf_strptr(elf.get(), names, header.sh_name);
    if (name == nullptr || std::strcmp(name, ".plainfault") != 0) continue;
    if (header.sh_size > max_section_bytes) {
      refuse("the .plainfault section of {} is larger than the limit of 16 MiB", {path});
    }
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (data == nullptr || data->d_buf == nullptr) {
      refuse("the .plainfault section of {} is empty or damaged", {path});
    }
    return {static_cast<const char*>(data->d_buf), data->d_size};
  }
  refuse(
      "{} has no .plainfault section: build it with -DPF_MESSAGES=PF_TOKENS, and do not strip or "
      "discard that section",
      {path});
}

}  // namespace plainfault::tokens
