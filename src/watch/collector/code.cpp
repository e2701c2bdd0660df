#include "watch/collector/code.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "record/offline_tracer.hpp"

namespace plainfault::watch {
namespace {

namespace fs = std::filesystem;

constexpr int offset_bits = 48;
constexpr std::uint64_t offset_mask = (std::uint64_t{1} << offset_bits) - 1;
constexpr std::uint64_t max_files = std::uint64_t{1} << (64 - offset_bits);
constexpr std::size_t max_open_files = 128;

bool starts_with(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.rfind(prefix, 0) == 0; });
}

}  // namespace

bool is_wrapper(const Frame& frame) {
  for (const char* folder :
       {"/CL/opencl.hpp", "/CL/cl2.hpp", "/CL/cl.hpp", "/vulkan/vulkan", "/include/c++/"}) {
    if (frame.file.find(folder) != std::string::npos) return true;
  }
  return starts_with(frame.function, {"cl::", "vk::"});
}

Code::Code(const char* opencl_layers) {
  number_of("");
  std::istringstream list(opencl_layers != nullptr ? opencl_layers : "");
  for (std::string layer; std::getline(list, layer, ':');) {
    std::error_code ignored;
    layers_.push_back(fs::weakly_canonical(layer, ignored).filename());
  }
}

std::uint64_t Code::number_of(const std::string& path) {
  if (const auto known = numbers_.find(path); known != numbers_.end()) return known->second;
  if (files_.size() == max_files) return 0;
  const std::string name = fs::path(path).filename();
  Role role = starts_with(name, {"libc.so", "libc-2", "libpthread"}) ? Role::c_library : Role::user;
  if (starts_with(name, {"python", "libpython", "libffi"})) role = Role::interpreter;
  if (std::count(layers_.begin(), layers_.end(), name) != 0 ||
      starts_with(name, {"libplainfault_layer", "libOpenCL", "libvulkan", "libVkLayer"})) {
    role = Role::hidden;
  }
  files_.push_back({path, role, nullptr});
  return numbers_[path] = files_.size() - 1;
}

std::vector<Frame> Code::frames_at(std::uint64_t place) const {
  const File& file = files_[place >> offset_bits];
  const std::uint64_t offset = place & offset_mask;
  std::error_code ignored;
  if (!file.symbols && fs::is_regular_file(file.path, ignored)) {
    if (++open_files_ > max_open_files) {
      for (const File& each : files_) each.symbols.reset();
      open_files_ = 1;
    }
    file.symbols = offline_tracer({{file.path, 0}});
  }
  std::vector<Frame> frames;
  // The first address is in no file. Without it, the tracer would trim this frame as the innermost.
  if (file.symbols) frames = file.symbols->resolve({offset_mask, offset});
  if (!frames.empty()) frames.erase(frames.begin());
  if (frames.empty()) frames.emplace_back();
  for (Frame& frame : frames) {
    frame.module = file.path;
    frame.offset = offset;
  }
  return frames;
}

std::size_t Code::capture(std::uint64_t* places) const noexcept {
  std::copy(current.begin(), current.end(), places);
  return current.size();
}

std::uint64_t Code::place(std::uint64_t file, std::uint64_t offset) {
  return file << offset_bits | (offset & offset_mask);
}

Code::Role Code::role_of(std::uint64_t place) const { return files_[place >> offset_bits].role; }

std::vector<Frame> Code::frames(ListView<std::uint64_t> places) const {
  // In a stripped library, the first function with a name says more than the ones that it called.
  const auto file_of = [](std::uint64_t place) { return place >> offset_bits; };
  const std::uint64_t* first = std::find_if(places.begin(), places.end(), [&](std::uint64_t place) {
    return file_of(place) != file_of(places[0]) || !frames_at(place).back().function.empty();
  });
  if (first == places.end() || file_of(*first) != file_of(places[0])) first = places.begin();
  std::vector<Frame> shown;
  for (; first != places.end(); ++first) {
    for (Frame& frame : frames_at(*first)) {
      if (!shown.empty() || !is_wrapper(frame)) shown.push_back(std::move(frame));
    }
  }
  return shown;
}

std::vector<Frame> Code::resolve(ListView<std::uint64_t> places) const {
  if (!deferring) return frames(places);
  std::vector<Frame> deferred;
  for (const std::uint64_t place : places) deferred.push_back({{}, {}, 0, {}, place});
  return deferred;
}

std::vector<std::uint64_t> Code::places_of(const std::vector<Frame>& deferred) {
  std::vector<std::uint64_t> places;
  places.reserve(deferred.size());
  for (const Frame& frame : deferred) places.push_back(frame.offset);
  return places;
}

}  // namespace plainfault::watch
