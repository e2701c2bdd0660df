#include "instrument/ptx/image.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>

#include "instrument/ptx/bytes.hpp"

namespace plainfault::ptx {
namespace {

constexpr std::uint32_t fatbin_magic = 0xBA55ED50;
constexpr std::uint32_t wrapper_magic = 0x466243B1;
constexpr std::string_view elf_magic = ELFMAG;

template <class Value>
Value trusted(const char* bytes) {
  return Bytes({bytes, sizeof(Value)}).at<Value>(0);  // NOLINT(bugprone-sizeof-expression)
}

bool starts_as(const char* bytes, std::uint32_t magic) {
  return std::strncmp(bytes, reinterpret_cast<const char*>(&magic), sizeof magic) == 0;
}

std::size_t size_of_cubin(const char* bytes) {
  const auto header = trusted<Elf64_Ehdr>(bytes);
  std::size_t size = header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = trusted<Elf64_Shdr>(bytes + header.e_shoff + index * header.e_shentsize);
    if (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_STRTAB)
      size = std::max(size, section.sh_offset + section.sh_size);
  }
  return size;
}

/// Every Debian has both libraries, and few programs need either.
template <class Function>
Function* unpacker(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function != nullptr) return reinterpret_cast<Function*>(function);
  dlerror();
  throw Refusal(std::string("its PTX is compressed: install ") + library);
}

}  // namespace

std::string_view Image::bytes_at(const void* image) {
  const char* bytes = static_cast<const char*>(image);
  if (starts_as(bytes, wrapper_magic)) bytes = trusted<const char*>(bytes + 8);
  if (starts_as(bytes, fatbin_magic))
    return {bytes, trusted<std::uint16_t>(bytes + 6) + trusted<std::uint64_t>(bytes + 8)};
  if (std::strncmp(bytes, elf_magic.data(), elf_magic.size()) == 0)
    return {bytes, size_of_cubin(bytes)};
  return bytes;
}

Image::Image(std::string_view bytes) {
  if (bytes.substr(0, elf_magic.size()) == elf_magic) {
    read_cubin(bytes);
  } else if (bytes.size() >= 4 && Bytes(bytes).at<std::uint32_t>(0) == fatbin_magic) {
    read_fatbin(bytes);
  } else {
    Module::require_size(bytes.size());
    members_.push_back({0, Packing::none, 0, std::string(bytes.substr(0, bytes.find('\0')))});
  }
}

void Image::read_cubin(std::string_view bytes) {
  const Bytes file(bytes);
  const auto header = file.at<Elf64_Ehdr>(0);
  const Bytes table = file.part(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto section = [&](std::size_t index) {
    return table.at<Elf64_Shdr>(index * sizeof(Elf64_Shdr));
  };
  const auto content = [&](const Elf64_Shdr& of) {
    return file.part(of.sh_offset, of.sh_size).rest();
  };
  const std::string_view names = content(section(header.e_shstrndx));
  std::vector<std::string_view> texts;
  std::string_view to_ptx;
  std::string_view to_source;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr each = section(index);
    std::string_view name = names.substr(std::min<std::size_t>(each.sh_name, names.size()), 32);
    name = name.substr(0, name.find('\0'));
    if (name.rfind(".nv_debug_ptx_txt", 0) == 0) texts.push_back(content(each));
    if (name == ".nv_debug_line_sass") to_ptx = content(each);
    if (name == ".debug_line") to_source = content(each);
  }
  if (texts.empty()) return;
  if (texts.size() > 1) throw Refusal("it was linked from several files");
  Module::require_size(texts[0].size());
  std::string& text = members_.emplace_back().bytes = texts[0];
  std::replace(text.begin(), text.end(), '\0', '\n');
  to_ptx_ = to_ptx;
  to_source_ = to_source;
}

void Image::read_fatbin(std::string_view bytes) {
  constexpr std::uint16_t kind_ptx = 1;
  constexpr std::uint16_t kind_cubin = 2;
  constexpr std::uint64_t flag_lz4 = 0x2000;
  constexpr std::uint64_t flag_zstd = 0x8000;
  const Bytes file(bytes);
  for (Bytes rest = file.part(file.at<std::uint16_t>(6), file.at<std::uint64_t>(8));
       !rest.empty();) {
    const Bytes header = rest.take(rest.at<std::uint32_t>(4));
    Bytes payload = rest.take(header.at<std::uint64_t>(8));
    const auto kind = header.at<std::uint16_t>(0);
    const auto architecture = header.at<std::uint32_t>(28);
    const auto flags = header.at<std::uint64_t>(40);
    if (kind == kind_cubin) machine_code_.push_back(architecture);
    if (kind != kind_ptx) continue;
    Member member{architecture, Packing::none, 0, {}};
    if ((flags & (flag_lz4 | flag_zstd)) != 0) {
      member.packing = (flags & flag_zstd) != 0 ? Packing::zstd : Packing::lz4;
      member.unpacked_size = header.at<std::uint64_t>(56);
      payload = payload.part(0, header.at<std::uint32_t>(16));
    }
    Module::require_size(std::max<std::uint64_t>(member.unpacked_size, payload.rest().size()));
    member.bytes = payload.rest();
    members_.push_back(std::move(member));
  }
}

std::string Image::text_of(const Member& member) {
  const std::string& packed = member.bytes;
  std::string text =
      member.packing == Packing::none ? packed : std::string(member.unpacked_size, '\0');
  std::size_t size = text.size();
  if (member.packing == Packing::zstd) {
    size = unpacker<std::size_t(void*, std::size_t, const void*, std::size_t)>(
        "libzstd.so.1", "ZSTD_decompress")(text.data(), text.size(), packed.data(), packed.size());
  } else if (member.packing == Packing::lz4) {
    size = static_cast<std::size_t>(
        unpacker<int(const char*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe")(
            packed.data(), text.data(), static_cast<int>(packed.size()), static_cast<int>(size)));
  }
  if (size > text.size()) Bytes::damaged();
  text.resize(std::min(size, text.find('\0')));
  return text;
}

Module Image::module_for(unsigned device) const {
  // The driver takes machine code of the device's own generation, and otherwise the newest PTX.
  unsigned running = 0;
  for (const unsigned each : machine_code_) {
    if (each / 10 == device / 10 && each <= device) running = std::max(running, each);
  }
  const Member* chosen = nullptr;
  for (const Member& member : members_) {
    if (member.architecture <= (running != 0 ? running : device) &&
        (chosen == nullptr || member.architecture >= chosen->architecture))
      chosen = &member;
  }
  // PTX for another architecture may be other code, by __CUDA_ARCH__.
  if (chosen == nullptr || (running != 0 && chosen->architecture != running)) {
    const std::string wanted = std::to_string(running != 0 ? running : device);
    throw Refusal("its PTX is for another architecture: build it with -arch=sm_" + wanted);
  }
  return Module(text_of(*chosen), join_line_tables(to_ptx_, to_source_));
}

}  // namespace plainfault::ptx
