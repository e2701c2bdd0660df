// The calls that allocate.
#include "watch/layer/opencl/objects.hpp"

namespace plainfault::layers::opencl {
namespace {

using journal::Wanted;

DriverCode code_for(Obstacle refusal) {
  if (refusal == Obstacle::too_large) return driver_code(CL_INVALID_BUFFER_SIZE, {});
  return driver_code(CL_MEM_OBJECT_ALLOCATION_FAILURE, {});
}

DriverCode image_code_for(Obstacle refusal) {
  return driver_code(refusal == Obstacle::past_dimension ? CL_INVALID_IMAGE_SIZE
                                                         : CL_MEM_OBJECT_ALLOCATION_FAILURE,
                     {});
}

/// Drivers differ in their codes, so any failure of a request that is past a limit counts.
bool about_memory(cl_int status, const Wanted& wanted, const Device& device) {
  return plainfault::opencl::detail::is_about_size(status) ||
         !within_limits(wanted.request(), device.real_limits());
}

/// `create(cl_int* status)` calls the driver.
template <class Create>
cl_mem allocate(const char* call, cl_context context, const Wanted& wanted, cl_int* result,
                Create create) {
  Device* device = device_of(context);
  if (device == nullptr) return create(result);
  await_room(*device, wanted.bytes);
  const bool image = wanted.extents.kind != TextureKind::none;
  Admission admission(*device, wanted, call, image ? image_code_for : code_for);
  cl_int status = admission.refusal ? static_cast<cl_int>(admission.refusal->code) : CL_SUCCESS;
  cl_mem memory = admission.refusal ? nullptr : create(&status);
  if (memory != nullptr) {
    std::size_t padded = 0;
    if (image) next.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof padded, &padded, nullptr);
    add_object(memory, admission.succeeded(padded), admission.stack());
  } else if (!admission.refusal && about_memory(status, wanted, *device)) {
    admission.failed(driver_code(status, call));
  }
  if (result != nullptr) *result = status;
  return memory;
}

cl_mem view_of(const void* owner, cl_mem view) {
  if (view != nullptr) add_view(view, owner);
  return view;
}

Wanted plain(std::uint64_t bytes, const char* label = "") {
  Wanted wanted;
  wanted.bytes = bytes;
  wanted.label = label;
  return wanted;
}

template <class Create>
cl_mem allocate_buffer(const char* call, cl_context context, cl_mem_flags flags, std::size_t size,
                       void* host, cl_int* result, Create create) {
  if ((flags & CL_MEM_USE_HOST_PTR) != 0 && find_svm(host)) return view_of(host, create(result));
  return allocate(call, context, plain(size), result, create);
}

std::uint64_t texel_bytes(const cl_image_format& format) {
  std::uint64_t each = 4;
  switch (format.image_channel_data_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
      return 2;
    case CL_UNORM_INT_101010:
    case CL_UNORM_INT_101010_2:
      return 4;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
      each = 1;
      break;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
      each = 2;
      break;
    default:
      break;
  }
  switch (format.image_channel_order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
      return each;
    case CL_RG:
    case CL_RA:
    case CL_Rx:
      return 2 * each;
    case CL_RGB:
    case CL_RGx:
    case CL_sRGB:
      return 3 * each;
    default:
      return 4 * each;
  }
}

Texture extents_of(const cl_image_desc& image) {
  switch (image.image_type) {
    case CL_MEM_OBJECT_IMAGE1D:
      return {TextureKind::d1, image.image_width};
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
      return {TextureKind::array, image.image_width, 1, image.image_array_size};
    case CL_MEM_OBJECT_IMAGE2D:
      return {TextureKind::d2, image.image_width, image.image_height};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return {TextureKind::array, image.image_width, image.image_height, image.image_array_size};
    case CL_MEM_OBJECT_IMAGE3D:
      return {TextureKind::d3, image.image_width, image.image_height, image.image_depth};
    default:
      return {};
  }
}

template <class Create>
cl_mem allocate_image(const char* call, cl_context context, const cl_image_format* format,
                      const Texture& extents, cl_int* result, Create create) {
  if (format == nullptr || extents.kind == TextureKind::none) return create(result);
  Wanted wanted = plain(texel_bytes(*format));
  wanted.extents = extents;
  for (const std::uint64_t side : {extents.width, extents.height, extents.depth}) {
    if (__builtin_mul_overflow(wanted.bytes, side, &wanted.bytes)) wanted.bytes = INT64_MAX;
  }
  return allocate(call, context, wanted, result, create);
}

template <class Create>
cl_mem allocate_image(const char* call, cl_context context, const cl_image_format* format,
                      const cl_image_desc* image, cl_int* result, Create create) {
  if (image == nullptr) return create(result);
  if (image->buffer != nullptr) return view_of(image->buffer, create(result));
  return allocate_image(call, context, format, extents_of(*image), result, create);
}

void* allocate_svm(cl_context context, cl_svm_mem_flags flags, std::size_t size,
                   cl_uint alignment) {
  Device* device = device_of(context);
  if (device == nullptr || size == 0) return next.clSVMAlloc(context, flags, size, alignment);
  await_room(*device, size);
  Admission admission(*device, plain(size, "SVM"), "clSVMAlloc", [](Obstacle) {
    return DriverCode{{}, "a null pointer"};
  });
  if (admission.refusal) return nullptr;
  void* address = next.clSVMAlloc(context, flags, size, alignment);
  if (address != nullptr) {
    add_svm(address, admission.succeeded(), admission.stack());
  } else {
    admission.failed({"clSVMAlloc", "a null pointer"});
  }
  return address;
}

}  // namespace

void intercept_allocations(cl_icd_dispatch& table) {
  intercept(table.clCreateBuffer, [](auto context, auto flags, auto size, auto host, auto result) {
    return allocate_buffer("clCreateBuffer", context, flags, size, host, result, [&](auto status) {
      return next.clCreateBuffer(context, flags, size, host, status);
    });
  });
  intercept(table.clCreateBufferWithProperties, [](auto context, auto properties, auto flags,
                                                   auto size, auto host, auto result) {
    return allocate_buffer(
        "clCreateBufferWithProperties", context, flags, size, host, result, [&](auto status) {
          return next.clCreateBufferWithProperties(context, properties, flags, size, host, status);
        });
  });
  intercept(table.clCreateSubBuffer, [](cl_mem buffer, auto... rest) {
    return view_of(buffer, next.clCreateSubBuffer(buffer, rest...));
  });
  intercept(table.clCreateImage, [](auto context, auto flags, auto format, auto image, auto host,
                                    auto result) {
    return allocate_image("clCreateImage", context, format, image, result, [&](auto status) {
      return next.clCreateImage(context, flags, format, image, host, status);
    });
  });
  intercept(table.clCreateImageWithProperties, [](auto context, auto properties, auto flags,
                                                  auto format, auto image, auto host, auto result) {
    return allocate_image("clCreateImageWithProperties", context, format, image, result,
                          [&](auto status) {
                            return next.clCreateImageWithProperties(context, properties, flags,
                                                                    format, image, host, status);
                          });
  });
  intercept(table.clCreateImage2D, [](auto context, auto flags, auto format, auto width,
                                      auto height, auto pitch, auto host, auto result) {
    const Texture extents = {TextureKind::d2, width, height};
    return allocate_image("clCreateImage2D", context, format, extents, result, [&](auto status) {
      return next.clCreateImage2D(context, flags, format, width, height, pitch, host, status);
    });
  });
  intercept(table.clCreateImage3D, [](auto context, auto flags, auto format, auto width,
                                      auto height, auto depth, auto row_pitch, auto slice_pitch,
                                      auto host, auto result) {
    const Texture extents = {TextureKind::d3, width, height, depth};
    return allocate_image("clCreateImage3D", context, format, extents, result, [&](auto status) {
      return next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                  slice_pitch, host, status);
    });
  });
  intercept(table.clCreatePipe, [](auto context, auto flags, cl_uint packet_bytes, cl_uint packets,
                                   auto properties, auto result) {
    const Wanted wanted = plain(std::uint64_t{packet_bytes} * packets, "pipe");
    return allocate("clCreatePipe", context, wanted, result, [&](auto status) {
      return next.clCreatePipe(context, flags, packet_bytes, packets, properties, status);
    });
  });
  intercept(table.clSVMAlloc, allocate_svm);
}

}  // namespace plainfault::layers::opencl
