#include "watch/layer/stacks/python_frames.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "memory/containers/hash.hpp"
#include "text/utf8.hpp"

namespace plainfault::layers {
namespace {

constexpr int none = -1;

/// Where a 64-bit CPython keeps each field. One layer serves any interpreter, so it has no headers.
struct Layout {
  std::string_view version;
  int thread_holder;  ///< In the thread: what holds the frame, unless the thread does itself.
  int holder_frame;
  int frame_outer, frame_code, frame_instruction, frame_owner;
  int code_file, code_name, code_first_line, code_lines, code_version, code_instructions;
  int ascii_header, compact_header;
};

constexpr Layout layouts[] = {
    {"3.10.", none, 24, 24, 32, 96, none, 104, 112, 40, 120, none, none, 48, 72},
    {"3.11.", 56, 8, 48, 32, 56, 69, 112, 128, 72, 136, none, 184, 48, 72},
    {"3.12.", 56, 0, 8, 0, 56, 70, 112, 128, 68, 136, 92, 192, 40, 56},
    {"3.13.", none, 72, 8, 0, 56, 70, 112, 128, 68, 136, 92, 200, 40, 56},
    {"3.14.", none, 72, 8, 0, 56, 74, 112, 128, 68, 136, 92, 208, 40, 56},
};

// These are the same in all of them.
constexpr int object_type = 8;
constexpr int object_length = 16;
constexpr int bytes_content = 32;
constexpr int text_state = 32;
constexpr int first_native_owner = 3;  // Such a frame only marks where C called Python.

struct Interpreter {
  Layout layout{};
  const void* code_type = nullptr;
  const char* (*this_thread)() = nullptr;  ///< Null unless all the rest is known.
  int (*is_finalizing)() = nullptr;
  int (*line_at)(const void* code, int offset) = nullptr;
};

template <class Pointer>
bool find(Pointer& pointer, const char* name) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  if (pointer == nullptr) dlerror();  // The program must not find this error.
  return pointer != nullptr;
}

Interpreter find_interpreter() {
  Interpreter found;
  const char* (*get_version)() = nullptr;
  void* marker = nullptr;
  if (sizeof(void*) != 8 || !find(get_version, "Py_GetVersion")) return found;
  const std::string_view version = get_version();
  // Free-threaded builds have larger objects, as did those that trace references until 3.13.
  if (find(marker, "_Py_DecRefShared") || (version < "3.13" && find(marker, "_Py_ForgetReference")))
    return found;
  // A layout can change until a version's first release candidate.
  if (version.substr(0, version.find(' ')).find_first_of("ab") != std::string_view::npos)
    return found;
  for (const Layout& layout : layouts) {
    if (version.rfind(layout.version, 0) != 0) continue;
    found.layout = layout;
    if (find(found.code_type, "PyCode_Type") && find(found.line_at, "PyCode_Addr2Line") &&
        (find(found.is_finalizing, "Py_IsFinalizing") ||
         find(found.is_finalizing, "_Py_IsFinalizing")))
      find(found.this_thread, "PyGILState_GetThisThreadState");
  }
  return found;
}

/// PythonFrame::innermost() fills it, before any frame can read it.
Interpreter python;

template <class Value = const char*>
Value at(const char* object, int offset) {
  Value value;
  std::memcpy(&value, object + offset, sizeof value);
  return value;
}

/// A str as CPython stores it.
struct Text {
  std::string_view bytes;
  std::size_t width = 1;
};

Text text_of(const char* object) {
  const auto state = at<std::uint32_t>(object, text_state);
  const bool is_compact = (state & 0x20U) != 0;
  const bool is_ascii = (state & 0x40U) != 0;
  const std::size_t width = state >> 2 & 7U;
  if (!is_compact || width == 0) return {};
  const int header = is_ascii ? python.layout.ascii_header : python.layout.compact_header;
  return {{object + header, at<std::size_t>(object, object_length) * width}, width};
}

std::string utf8_of(const char* object) {
  constexpr std::size_t max_letters = 4096;
  const Text text = text_of(object);
  std::string result;
  for (std::size_t index = 0; index < std::min(text.bytes.size() / text.width, max_letters);
       ++index) {
    std::uint32_t letter = 0;
    std::memcpy(&letter, text.bytes.data() + index * text.width, text.width);
    text::append_utf8(result, letter);
  }
  return result;
}

/// Before Python 3.12, code has no number of its own. Code that comes and goes is mostly a cell or
/// an exec(), which begins at line 1, and whose file differs at its end.
std::uint64_t hash_of_code(const char* code) {
  const Layout& layout = python.layout;
  const auto first_line = at<std::uint32_t>(code, layout.code_first_line);
  const char* table = at(code, layout.code_lines);
  const std::string_view lines(table + bytes_content, at<std::size_t>(table, object_length));
  std::string_view file = text_of(at(code, layout.code_file)).bytes;
  file.remove_prefix(file.size() - std::min<std::size_t>(file.size(), 16));
  return memory::mix_text(memory::mix_text(memory::mix(first_line, lines.size()), file),
                          lines.substr(0, first_line == 1 ? 256 : 8));
}

}  // namespace

PythonFrame PythonFrame::innermost() noexcept {
  static const bool is_known = (python = find_interpreter()).this_thread != nullptr;
  PythonFrame found;
  // An interpreter that is ending frees the state of its other threads.
  if (!is_known || python.is_finalizing() != 0) return found;
  const char* holder = python.this_thread();
  if (holder != nullptr && python.layout.thread_holder != none)
    holder = at(holder, python.layout.thread_holder);
  if (holder != nullptr) found.settle(at(holder, python.layout.holder_frame));
  return found;
}

inline void PythonFrame::settle(const char* frame) noexcept {
  const Layout& layout = python.layout;
  for (frame_ = frame; frame_ != nullptr; frame_ = at(frame_, layout.frame_outer)) {
    if (layout.frame_owner != none && frame_[layout.frame_owner] >= first_native_owner) continue;
    code_ = at(frame_, layout.frame_code);
    code_ -= reinterpret_cast<std::uintptr_t>(code_) % 4;  // Python 3.14 keeps a tag there.
    if (code_ != nullptr && at(code_, object_type) == python.code_type) return;
  }
}

void PythonFrame::go_out() noexcept { settle(at(frame_, python.layout.frame_outer)); }

inline std::int64_t PythonFrame::instruction_offset() const noexcept {
  const Layout& layout = python.layout;
  if (layout.code_instructions == none)
    return std::int64_t{2} * at<std::int32_t>(frame_, layout.frame_instruction);
  return at(frame_, layout.frame_instruction) - (code_ + layout.code_instructions);
}

std::uint64_t PythonFrame::hash() const noexcept {
  const int place = python.layout.code_version;
  const std::uint32_t version = place != none ? at<std::uint32_t>(code_, place) : 0;
  const std::uint64_t code = memory::mix(version != 0 ? version : hash_of_code(code_),
                                         reinterpret_cast<std::uintptr_t>(code_));
  return memory::mix(code, static_cast<std::uint64_t>(instruction_offset()));
}

[[gnu::flatten]] std::uint64_t PythonFrame::hash_with_callers(std::size_t most) const noexcept {
  std::uint64_t all = 0;
  for (PythonFrame frame = *this; frame && most != 0; frame.go_out(), --most)
    all = memory::mix(all, frame.hash());
  return all;
}

std::string PythonFrame::file() const { return utf8_of(at(code_, python.layout.code_file)); }

std::string PythonFrame::function() const { return utf8_of(at(code_, python.layout.code_name)); }

std::uint32_t PythonFrame::line() const noexcept {
  const int found = python.line_at(code_, static_cast<int>(instruction_offset()));
  return static_cast<std::uint32_t>(std::max(found, 0));
}

}  // namespace plainfault::layers
