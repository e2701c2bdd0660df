#include "instrument/spirv/files.hpp"

#include <plainfault/core/format.hpp>
#include <spirv/unified1/spirv.hpp>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "text/counts.hpp"
#include "text/file.hpp"

namespace plainfault::spirv {
namespace {

constexpr std::uint64_t max_mib = 16;

[[noreturn]] void refuse(std::string_view verb, const std::string& path, std::string_view reason) {
  std::string message;
  format_to(message, "cannot {} {}: {}", {verb, path, reason});
  throw std::runtime_error(message);
}

std::vector<std::uint32_t> read(const std::string& path) {
  text::BoundedFile file(path, max_mib);
  const std::optional<std::string> bytes = file.rest();
  if (!bytes) refuse("read", path, file.error());
  std::vector<std::uint32_t> words(bytes->size() / 4);
  bytes->copy(reinterpret_cast<char*>(words.data()), 4 * words.size());
  if (words.empty() || words[0] != spv::MagicNumber) {
    refuse("process", path, "it is not SPIR-V; compile the shader first, with glslang -V -g");
  }
  if (bytes->size() % 4 != 0) refuse("process", path, "its size is not a multiple of 4 bytes");
  return words;
}

void write(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) refuse("write", path, std::strerror(errno));
}

}  // namespace

void embed_sites(const PassFiles& files, const PassOptions& options) {
  const auto whole = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  for (const std::string& other : {files.input, files.output}) {
    if (!files.initializer.empty() && whole(files.initializer) == whole(other)) {
      refuse("write", files.initializer, "--initializer needs a file of its own");
    }
  }
  std::vector<std::uint32_t> words = read(files.input);
  try {
    words = embed_sites(words, options);
  } catch (const std::runtime_error& error) {
    refuse("process", files.input, error.what());
  }
  write(files.output, {reinterpret_cast<const char*>(words.data()), 4 * words.size()});
  if (!files.initializer.empty()) {
    std::string list;
    for (const std::uint32_t word : words) {
      list.append(list.empty() ? "" : ",\n").append(text::hex_text(word).view());
    }
    write(files.initializer, list + '\n');
  }
}

}  // namespace plainfault::spirv
