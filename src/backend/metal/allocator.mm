#include <plainfault/backend/metal/allocator.hpp>
#include <plainfault/backend/metal/device.hpp>
#include <plainfault/core/format.hpp>
#include <plainfault/fault/error.hpp>

#include <algorithm>

#include "backend/metal/objects.hpp"
#include "memory/diagnosis/no_format.hpp"

namespace plainfault::metal {
namespace {

struct PixelFormats {
  DType dtype;
  MTLPixelFormat one, two, four;
};

constexpr PixelFormats pixel_formats[] = {
    {DType::float16, MTLPixelFormatR16Float, MTLPixelFormatRG16Float, MTLPixelFormatRGBA16Float},
    {DType::float32, MTLPixelFormatR32Float, MTLPixelFormatRG32Float, MTLPixelFormatRGBA32Float},
    {DType::int8, MTLPixelFormatR8Sint, MTLPixelFormatRG8Sint, MTLPixelFormatRGBA8Sint},
    {DType::int16, MTLPixelFormatR16Sint, MTLPixelFormatRG16Sint, MTLPixelFormatRGBA16Sint},
    {DType::int32, MTLPixelFormatR32Sint, MTLPixelFormatRG32Sint, MTLPixelFormatRGBA32Sint},
    {DType::boolean, MTLPixelFormatR8Uint, MTLPixelFormatRG8Uint, MTLPixelFormatRGBA8Uint},
    {DType::uint8, MTLPixelFormatR8Uint, MTLPixelFormatRG8Uint, MTLPixelFormatRGBA8Uint},
    {DType::uint16, MTLPixelFormatR16Uint, MTLPixelFormatRG16Uint, MTLPixelFormatRGBA16Uint},
    {DType::uint32, MTLPixelFormatR32Uint, MTLPixelFormatRG32Uint, MTLPixelFormatRGBA32Uint},
};

std::string label_of(const Request& request) {
  std::string label;
  const TensorView tensor(request.label, request.dtype, request.shape);
  (request.shaped ? Value(tensor) : Value(request.label)).write(label);
  return label;
}

MTLPixelFormat pixel_format(const Request& request) {
  const std::uint32_t channels = request.extents.channels;
  for (const PixelFormats& formats : pixel_formats) {
    if (formats.dtype != request.dtype) continue;
    if (channels == 1) return formats.one;
    if (channels == 2) return formats.two;
    if (channels == 4) return formats.four;
  }
  throw memory::no_format(request, 0);
}

id<MTLResource> new_texture(id<MTLDevice> device, const Request& request,
                            MTLResourceOptions options) {
  const Texture& extents = request.extents;
  const TextureKind kind = extents.kind;
  MTLTextureDescriptor* descriptor = [[[MTLTextureDescriptor alloc] init] autorelease];
  descriptor.textureType = kind == TextureKind::d1   ? MTLTextureType1D
                           : kind == TextureKind::d2 ? MTLTextureType2D
                           : kind == TextureKind::d3 ? MTLTextureType3D
                                                     : MTLTextureType2DArray;
  descriptor.pixelFormat = pixel_format(request);
  descriptor.width = extents.width;
  if (kind != TextureKind::d1) descriptor.height = extents.height;
  if (kind == TextureKind::d3) descriptor.depth = extents.depth;
  if (kind == TextureKind::array) descriptor.arrayLength = extents.depth;
  descriptor.usage = MTLTextureUsageShaderRead | MTLTextureUsageShaderWrite;
  descriptor.resourceOptions = options;
  return [device newTextureWithDescriptor:descriptor];
}

std::shared_ptr<Ledger> make_ledger(Ref<MTL::Device> device) {
  DeviceProfile limits = profile(device);
  Ledger::Options options;
  options.device_free = [kept = std::make_shared<Handle<MTL::Device>>(detail::retain(device)),
                         total = limits.limits.total_bytes] {
    return total - std::min<std::uint64_t>(kept->get().objc().currentAllocatedSize, total);
  };
  options.device_counts_unused = true;
  return std::make_shared<Ledger>(std::move(limits), std::move(options));
}

}  // namespace

void Allocation::Free::operator()(void* resource) const noexcept {
  const detail::Pool pool;
  ledger->freed(resource);
  detail::Release()(resource);
}

Allocator::Allocator(Ref<MTL::Device> device) : device_(device), ledger_(make_ledger(device)) {}

Allocation Allocator::allocate(const Request& request, std::optional<std::uint64_t> options) const {
  const detail::Pool pool;
  const id<MTLDevice> device = device_;
  const bool is_texture = request.extents.kind != TextureKind::none;
  const auto chosen = static_cast<MTLResourceOptions>(
      options.value_or(is_texture ? MTLResourceStorageModePrivate : MTLResourceStorageModeShared));

  // Metal makes no empty buffer.
  const NSUInteger length = std::max<std::uint64_t>(request.bytes, 1);
  id<MTLResource> resource = nil;
  ledger_->allocate(request, [&] {
    if (is_texture) {
      resource = new_texture(device, request, chosen);
    } else {
      resource = [device newBufferWithLength:length options:chosen];
    }
    if (resource != nil)
      return Attempt::success(static_cast<void*>(resource), resource.allocatedSize);
    return Attempt::failure(
        {is_texture ? "newTextureWithDescriptor" : "newBufferWithLength", "nil"});
  });

  Allocation allocation;
  allocation.resource_ = {static_cast<void*>(resource), Allocation::Free{ledger_}};
  allocation.is_texture_ = is_texture;
  resource.label = detail::to_native(label_of(request));
  return allocation;
}

}  // namespace plainfault::metal
