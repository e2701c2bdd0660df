#include <algorithm>
#include <plainfault/backend/opencl/allocator.hpp>
#include <plainfault/backend/opencl/device.hpp>
#include <plainfault/fault/error.hpp>

#include "backend/opencl/status.hpp"
#include "memory/diagnosis/no_format.hpp"

namespace plainfault::opencl {
namespace {

cl_image_format format_of(const Request& request) {
  constexpr std::pair<DType, cl_channel_type> types[] = {
      {DType::float16, CL_HALF_FLOAT},    {DType::float32, CL_FLOAT},
      {DType::int8, CL_SIGNED_INT8},      {DType::int16, CL_SIGNED_INT16},
      {DType::int32, CL_SIGNED_INT32},    {DType::uint8, CL_UNSIGNED_INT8},
      {DType::uint16, CL_UNSIGNED_INT16}, {DType::uint32, CL_UNSIGNED_INT32},
      {DType::boolean, CL_UNSIGNED_INT8}};
  const std::uint32_t channels = request.extents.channels;
  const cl_channel_order order = channels == 4 ? CL_RGBA : channels == 2 ? CL_RG : CL_R;
  for (const auto& [dtype, type] : types) {
    if (dtype == request.dtype && (order != CL_R || channels == 1)) return {order, type};
  }
  throw memory::no_format(request, CL_IMAGE_FORMAT_NOT_SUPPORTED);
}

cl_mem create_image(cl_context context, const Request& request, cl_mem_flags flags, void* host,
                    cl_int* status) {
  constexpr cl_mem_object_type types[] = {0, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                          CL_MEM_OBJECT_IMAGE3D, CL_MEM_OBJECT_IMAGE2D_ARRAY};
  const Texture& extents = request.extents;
  const cl_image_format format = format_of(request);
  cl_image_desc image = {};
  image.image_type = types[static_cast<std::size_t>(extents.kind)];
  image.image_width = extents.width;
  image.image_height = extents.height;
  (extents.kind == TextureKind::array ? image.image_array_size : image.image_depth) = extents.depth;
  return clCreateImage(context, flags, &format, &image, host, status);
}

void CL_CALLBACK on_destroyed(cl_mem memory, void* owner) {
  const std::unique_ptr<std::shared_ptr<Ledger>> ledger(
      static_cast<std::shared_ptr<Ledger>*>(owner));
  (*ledger)->freed(memory);
}

Attempt failure(cl_int status, const char* call) {
  if (!detail::is_about_size(status)) detail::require(status, call);
  return Attempt::failure(detail::driver_code(status, call));
}

}  // namespace

Allocator::Allocator(cl_command_queue queue) {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  detail::require(
      clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr),
      "clGetCommandQueueInfo");
  detail::require(
      clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr),
      "clGetCommandQueueInfo");
  detail::require(clRetainContext(context), "clRetainContext");
  context_ = Handle<cl_context>(context);
  ledger_ = std::make_shared<Ledger>(profile(device));
}

Handle<cl_mem> Allocator::allocate(const Request& request, cl_mem_flags flags, void* host) const {
  Handle<cl_mem> memory;
  ledger_->allocate(request, [&] {
    cl_int status = CL_SUCCESS;
    if (request.extents.kind != TextureKind::none) {
      memory.reset(create_image(context_.get(), request, flags, host, &status));
      if (status != CL_SUCCESS) return failure(status, "clCreateImage");
    } else {
      // OpenCL has no empty buffer, and an empty tensor has no byte to copy into this one.
      const bool empty = request.bytes == 0;
      const cl_mem_flags from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
      memory.reset(clCreateBuffer(context_.get(), empty ? flags & ~from_host : flags,
                                  empty ? 1 : request.bytes, empty ? nullptr : host, &status));
      if (status != CL_SUCCESS) return failure(status, "clCreateBuffer");
    }
    auto* owner = new (std::nothrow) std::shared_ptr<Ledger>(ledger_);
    status = owner != nullptr ? clSetMemObjectDestructorCallback(memory.get(), on_destroyed, owner)
                              : CL_OUT_OF_HOST_MEMORY;
    if (status == CL_SUCCESS) return Attempt::success(memory.get());
    delete owner;
    memory.reset();
    return failure(status, "clSetMemObjectDestructorCallback");
  });
  return memory;
}

}  // namespace plainfault::opencl
