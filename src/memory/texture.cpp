#include <plainfault/memory/texture.hpp>

#include <algorithm>

#include "memory/saturate.hpp"

namespace plainfault {

using memory::times;

Texture nchw_texture(ShapeView shape, TextureKind kind) noexcept {
  const auto from_end = [&](std::size_t back) -> std::uint64_t {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(detail::inner_size(shape, back), 0));
  };
  std::uint64_t slices = (from_end(3) + 3) / 4;
  for (std::size_t back = 4; back <= shape.rank(); ++back) slices = times(slices, from_end(back));
  return {kind, from_end(1), from_end(2), slices, 4, true};
}

std::optional<std::uint64_t> texture_bytes(const Texture& texture, DType dtype) noexcept {
  const std::uint64_t elements =
      times(times(texture.width, texture.height), times(texture.depth, texture.channels));
  const auto bytes = byte_count(dtype, {static_cast<std::int64_t>(elements)});
  if (!bytes) return std::nullopt;
  return static_cast<std::uint64_t>(*bytes);
}

}  // namespace plainfault
