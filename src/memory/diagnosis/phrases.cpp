#include "memory/diagnosis/phrases.hpp"

namespace plainfault {
namespace memory {
namespace {

/// Keeps the end of a long path, which is the part that tells files apart.
void write_path(const Sink& out, std::string_view path) {
  constexpr std::size_t longest = 120;
  if (path.size() > longest) {
    path.remove_prefix(path.size() - longest);
    while (!path.empty() && (path.front() & 0xC0) == 0x80) path.remove_prefix(1);
    out.write("...");
  }
  write_escaped(out, path);
}

void write_cut(const Sink& out, std::string_view text) {
  FixedText<120> cut;
  write_escaped(cut, text);
  out.write(cut);
}

}  // namespace

void write_quoted(const Sink& out, std::string_view text) {
  out.write('"');
  write_cut(out, text);
  out.write('"');
}

void write_subject(const Sink& out, const Request& request) {
  if (!request.label.empty()) write_quoted(out, request.label);
  if (request.shaped) {
    if (!request.label.empty()) out.write(' ');
    if (request.own_dtype.name != nullptr) {
      write_cut(out, request.own_dtype.name);
      Value(request.shape).write(out);
    } else {
      Value(request.tensor()).write(out);
    }
  } else if (request.label.empty()) {
    out.write(request.extents.kind == TextureKind::none ? "a buffer" : "a texture");
  }
}

TensorView tensor_of(const MemorySnapshot::Allocation& allocation) {
  const ShapeView shape = allocation.shape ? ShapeView(*allocation.shape) : ShapeView();
  const char* own = allocation.own_dtype.empty() ? nullptr : allocation.own_dtype.c_str();
  return TensorView({}, allocation.dtype, shape).with_own_dtype({own});
}

void write_place(const Sink& out, SourceLocation where, std::string_view scope,
                 std::string_view caller) {
  if (where.file != nullptr && *where.file != '\0') {
    out.write(", at ");
    write_path(out, where.file);
    format_to(out, ":{}", {where.line});
  }
  if (!scope.empty()) {
    out.write(", in ");
    write_quoted(out, scope);
  }
  if (!caller.empty()) {
    out.write(", from ");
    write_escaped(out, caller);
  }
}

FixedText<255> short_name(std::string_view function) {
  FixedText<255> name;
  int depth = 0;
  for (std::size_t at = 0; at < function.size(); ++at) {
    const std::string_view before = function.substr(0, at);
    const bool follows_name =
        at != 0 &&
        (std::isalnum(static_cast<unsigned char>(before.back())) != 0 || before.back() == '_') &&
        (at < 8 || before.substr(at - 8) != "operator");
    if (function[at] == '<' && (depth != 0 || follows_name)) {
      if (depth++ == 0) name.append("<...>", 5);
    } else if (depth == 0) {
      name.append(&function[at], 1);
    } else if (function[at] == '>') {
      --depth;
    }
  }
  return name;
}

void write_frame(const Sink& out, const Frame& frame) {
  const auto base_name = [](std::string_view path) {
    return path.substr(path.find_last_of("/\\") + 1);
  };
  const bool named = !frame.function.empty();
  write_cut(out, short_name(frame.function).view());
  if (named && frame.file.empty() && frame.module.empty()) return;
  if (named) out.write(" (");
  if (!frame.file.empty()) {
    format_to(out, "{}:{}", {base_name(frame.file), frame.line});
  } else {
    format_to(
        out, "{}{}{}",
        {base_name(frame.module), frame.module.empty() ? "" : "+", text::hex_text(frame.offset)});
  }
  if (named) out.write(')');
}

void write_holding(const Sink& out, const Holder& holder) {
  if (!holder.label.empty()) {
    write_quoted(out, holder.label);
    out.write(' ');
  }
  format_to(out, "{} in {}", {bytes_text(holder.bytes), count_text(holder.count, "allocation")});
}

void write_growth(const Sink& out, const Growth& growth, bool by_count) {
  const std::uint64_t gain = by_count ? growth.count : growth.bytes;
  const auto amount = [&](std::uint64_t value) {
    return by_count ? count_text(value, "allocation") : bytes_beside(value, value);
  };
  const Phrase steps = count_text(growth.steps, "step");
  if (growth.steps == 0 || gain < growth.steps) {
    format_to(out, "{} over {}", {amount(gain), steps});
  } else {
    const bool rounded = by_count && gain % growth.steps != 0;
    format_to(out, "{}{} a step for {}",
              {rounded ? "about " : "", amount((gain + growth.steps / 2) / growth.steps), steps});
  }
}

}  // namespace memory

FixedText<15> bytes_text(std::uint64_t bytes) noexcept { return text::size_text(bytes); }

std::string frame_text(const Frame& frame) {
  std::string out;
  memory::write_frame(out, frame);
  return out;
}

}  // namespace plainfault
