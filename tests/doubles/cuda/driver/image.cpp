#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <string_view>

#include "doubles/cuda/driver/state.hpp"

namespace cuda_double {
namespace {

template <class Value>
Value load(const char* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

Entry& add_entry(Image& image, const std::string& name) {
  Entry& entry = *(image.entries[name] = std::make_shared<Entry>());
  entry.name = name;
  return entry;
}

std::vector<std::string> ptx_words(std::string_view text) {
  const auto in_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '%';
  };
  std::vector<std::string> words;
  for (std::size_t at = 0; at < text.size();) {
    if (text.substr(at, 2) == "//") {
      at = text.find('\n', at);
    } else if (std::isspace(static_cast<unsigned char>(text[at])) != 0) {
      ++at;
    } else {
      const std::size_t start = at++;
      if (text[start] == '.' || in_word(text[start])) {
        while (at < text.size() && in_word(text[at])) ++at;
      }
      words.emplace_back(text.substr(start, at - start));
    }
  }
  return words;
}

/// Checks the words of ".version 8.4 .target sm_90", and gives the most bytes of parameters.
std::size_t check_header(const std::vector<std::string>& words) {
  require(!words.empty() && words[0] == ".version", CUDA_ERROR_INVALID_IMAGE);
  require(words.size() > 4 && words[3] == ".target", CUDA_ERROR_INVALID_PTX);
  const int version = std::atoi(words[1].c_str()) * 10 + std::atoi(words[2].c_str() + 1);
  // CUDA 12.4 has PTX 8.4, and so on, but that 12.6 has 8.5 and 12.8 has 8.7.
  const int major = driver.settings.version / 1000, minor = driver.settings.version % 1000 / 10;
  require(version <= (major - 4) * 10 + minor - (major == 12 && minor > 5 ? 1 : 0),
          CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  require(std::atoi(words[4].c_str() + words[4].find('_') + 1) <= 90, CUDA_ERROR_INVALID_PTX);
  return version >= 81 ? 32764 : 4352;
}

// In ".param .u64 .ptr .align 1 p", the alignment is that of what p points at.
Image read_ptx(const char* text) {
  const std::vector<std::string> words = ptx_words(text);
  const std::size_t most_parameter_bytes = check_header(words);
  Image image;
  if (!driver.settings.run_ptx.empty()) image.ptx = text;
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i] != ".entry") continue;
    Entry& entry = add_entry(image, words[i + 1]);
    if (words[i += 2] != "(") continue;
    std::size_t bytes = 0, alignment = 0, count = 1;
    for (bool ended = false; !ended;) {
      require(++i + 1 < words.size(), CUDA_ERROR_INVALID_PTX);
      const std::string& word = words[i];
      ended = word == ")";
      if (word == ".align" && bytes == 0) alignment = std::stoul(words[i + 1]);
      if (word == "[") count = std::stoul(words[i + 1]);
      if (word.size() > 2 && word[0] == '.' && std::isdigit(word[2]) != 0) {
        bytes = std::stoul(word.substr(2)) / 8;
      }
      if ((ended || word == ",") && bytes != 0) {
        entry.parameters.push_back(
            {round_up(entry.parameter_bytes(), std::max(alignment, bytes)), bytes * count});
        bytes = alignment = 0;
        count = 1;
      }
    }
    require(entry.parameter_bytes() <= most_parameter_bytes, CUDA_ERROR_INVALID_PTX);
  }
  return image;
}

// Each record is a format, an attribute and 16 bits, which in format 4 count the bytes that follow.
void read_parameters(Entry& entry, const char* at, const char* end) {
  constexpr char sized = 4, parameter = 0x17, large_parameter = 0x45;
  for (; at < end; at += 4 + (at[0] == sized ? load<std::uint16_t>(at + 2) : 0)) {
    if (at[0] != sized || (at[1] != parameter && at[1] != large_parameter)) continue;
    const std::size_t index = load<std::uint16_t>(at + 8);
    const auto bits = load<std::uint32_t>(at + 12);
    entry.parameters.resize(std::max(entry.parameters.size(), index + 1));
    entry.parameters[index] = {load<std::uint16_t>(at + 10),
                               at[1] == parameter ? bits >> 18 : bits & 0xFFFF};
  }
}

Image read_cubin(const char* file) {
  constexpr unsigned entry_flag = 0x10;
  const auto header = load<Elf64_Ehdr>(file);
  require(header.e_machine == EM_CUDA, CUDA_ERROR_INVALID_IMAGE);
  const auto section = [&](std::size_t i) {
    return load<Elf64_Shdr>(file + header.e_shoff + i * header.e_shentsize);
  };
  Image image;
  std::map<std::string, Elf64_Shdr> sections;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    sections[file + section(header.e_shstrndx).sh_offset + section(i).sh_name] = section(i);
  }
  for (const auto& [name, text] : sections) {
    if (driver.settings.run_ptx.empty() || name.rfind(".nv_debug_ptx_txt", 0) != 0) continue;
    image.ptx.append(file + text.sh_offset, text.sh_size);
  }
  std::replace(image.ptx.begin(), image.ptx.end(), '\0', '\n');
  const Elf64_Shdr symbols = sections[".symtab"];
  for (std::size_t at = 0; at < symbols.sh_size; at += sizeof(Elf64_Sym)) {
    const auto symbol = load<Elf64_Sym>(file + symbols.sh_offset + at);
    const std::string name = file + section(symbols.sh_link).sh_offset + symbol.st_name;
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) {
      if (symbol.st_size != 0) image.variable_bytes[name] = symbol.st_size;
    } else if ((symbol.st_other & entry_flag) != 0) {
      const Elf64_Shdr info = sections[".nv.info." + name];
      read_parameters(add_entry(image, name), file + info.sh_offset,
                      file + info.sh_offset + info.sh_size);
    }
  }
  return image;
}

template <class Function>
Function* system_function(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_NOW);
  require(handle != nullptr, CUDA_ERROR_SHARED_OBJECT_INIT_FAILED);
  return reinterpret_cast<Function*>(dlsym(handle, name));
}

std::string unpack(const char* member) {
  constexpr std::uint64_t lz4 = 0x2000, zstd = 0x8000;
  const char* payload = member + load<std::uint32_t>(member + 4);
  const auto flags = load<std::uint64_t>(member + 40);
  if ((flags & (lz4 | zstd)) == 0) return {payload, load<std::uint64_t>(member + 8)};
  const auto packed = load<std::uint32_t>(member + 16);
  std::string out(load<std::uint64_t>(member + 56), '\0');
  const std::size_t made =
      (flags & zstd) != 0
          ? system_function<std::size_t(void*, std::size_t, const void*, std::size_t)>(
                "libzstd.so.1", "ZSTD_decompress")(out.data(), out.size(), payload, packed)
          : static_cast<std::size_t>(system_function<int(const char*, char*, int, int)>(
                "liblz4.so.1", "LZ4_decompress_safe")(payload, out.data(), static_cast<int>(packed),
                                                      static_cast<int>(out.size())));
  require(made <= out.size(), CUDA_ERROR_INVALID_IMAGE);
  return out;
}

// It takes machine code for sm_90, or else PTX that is no newer. The interpreter needs the PTX.
Image read_fatbin(const char* file) {
  constexpr std::uint16_t ptx = 1, cubin = 2;
  const char* member = file + load<std::uint16_t>(file + 6);
  const char* const end = member + load<std::uint64_t>(file + 8);
  const char *machine_code = nullptr, *text = nullptr;
  for (; member < end;
       member += load<std::uint32_t>(member + 4) + load<std::uint64_t>(member + 8)) {
    const auto kind = load<std::uint16_t>(member);
    const auto architecture = load<std::uint32_t>(member + 28);
    if (kind == cubin && architecture == 90) machine_code = member;
    if (kind == ptx && architecture <= 90) text = member;
  }
  require(machine_code != nullptr || text != nullptr, CUDA_ERROR_NO_BINARY_FOR_GPU);
  Image image = read_image(unpack(machine_code != nullptr ? machine_code : text).c_str());
  if (text != nullptr && !driver.settings.run_ptx.empty()) image.ptx = unpack(text);
  image.ptx.resize(std::strlen(image.ptx.c_str()));
  return image;
}

}  // namespace

Image read_image(const void* data) {
  require(data != nullptr);
  const auto* bytes = static_cast<const char*>(data);
  const auto starts = [&](const char* magic) { return std::strncmp(bytes, magic, 4) == 0; };
  if (starts("\xB1\x43\x62\x46")) return read_image(load<const void*>(bytes + 8));
  if (starts("\x50\xED\x55\xBA")) return read_fatbin(bytes);
  return starts(ELFMAG) ? read_cubin(bytes) : read_ptx(bytes);
}

}  // namespace cuda_double
