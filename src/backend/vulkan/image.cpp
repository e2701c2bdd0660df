#include "backend/vulkan/image.hpp"

#include <algorithm>

#include "backend/vulkan/status.hpp"
#include "memory/diagnosis/no_format.hpp"

namespace plainfault::vulkan::detail {
namespace {

struct Formats {
  DType dtype;
  /// For one to four channels.
  VkFormat by_channels[4];
};

#define PF_FORMATS(n, kind)                                                                      \
  {                                                                                              \
    VK_FORMAT_R##n##_##kind, VK_FORMAT_R##n##G##n##_##kind, VK_FORMAT_R##n##G##n##B##n##_##kind, \
        VK_FORMAT_R##n##G##n##B##n##A##n##_##kind                                                \
  }
constexpr Formats formats[] = {
    {DType::boolean, PF_FORMATS(8, UINT)},    {DType::int8, PF_FORMATS(8, SINT)},
    {DType::uint8, PF_FORMATS(8, UINT)},      {DType::int16, PF_FORMATS(16, SINT)},
    {DType::uint16, PF_FORMATS(16, UINT)},    {DType::int32, PF_FORMATS(32, SINT)},
    {DType::uint32, PF_FORMATS(32, UINT)},    {DType::float16, PF_FORMATS(16, SFLOAT)},
    {DType::float32, PF_FORMATS(32, SFLOAT)},
};
#undef PF_FORMATS

VkFormat format_of(DType dtype, std::uint32_t channels) {
  for (const Formats& row : formats) {
    if (row.dtype == dtype && channels >= 1 && channels <= 4) return row.by_channels[channels - 1];
  }
  return VK_FORMAT_UNDEFINED;
}

// Vulkan has no empty image.
std::uint32_t side(std::uint64_t texels) {
  return static_cast<std::uint32_t>(std::max<std::uint64_t>(texels, 1));
}

}  // namespace

VkImageCreateInfo image_info(VkPhysicalDevice device, const Request& request,
                             VkImageUsageFlags usage) {
  const Texture& texture = request.extents;
  const TextureKind kind = texture.kind;
  auto info = blank<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
  info.imageType = kind == TextureKind::d1   ? VK_IMAGE_TYPE_1D
                   : kind == TextureKind::d3 ? VK_IMAGE_TYPE_3D
                                             : VK_IMAGE_TYPE_2D;
  info.format = format_of(request.dtype, texture.channels);
  info.extent = {side(texture.width), kind == TextureKind::d1 ? 1 : side(texture.height),
                 kind == TextureKind::d3 ? side(texture.depth) : 1};
  info.mipLevels = 1;
  info.arrayLayers = kind == TextureKind::array ? side(texture.depth) : 1;
  info.samples = VK_SAMPLE_COUNT_1_BIT;
  info.usage = usage;

  VkImageFormatProperties allowed;
  if (info.format == VK_FORMAT_UNDEFINED ||
      vkGetPhysicalDeviceImageFormatProperties(device, info.format, info.imageType, info.tiling,
                                               usage, 0, &allowed) != VK_SUCCESS) {
    throw memory::no_format(request, VK_ERROR_FORMAT_NOT_SUPPORTED);
  }
  return info;
}

}  // namespace plainfault::vulkan::detail
