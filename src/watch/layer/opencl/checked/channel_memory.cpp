#include "watch/layer/opencl/checked/channel_memory.hpp"

#include <plainfault/fault/channel.hpp>

namespace plainfault::bounds {

bool ChannelMemory::Block::set_as_argument(cl_kernel kernel, cl_uint index) const {
  cl_mem buffer = buffer_.get();
  return (shared_ ? cl.clSetKernelArgSVMPointer(kernel, index, shared_.get())
                  : cl.clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer)) == CL_SUCCESS;
}

// On a CPU a read is one more job for the threads that run kernels, so it would wait for later
// ones. Memory that is shared finely needs no read.
ChannelMemory::ChannelMemory(Context context, cl_device_id device)
    : context_(std::move(context)),
      is_shared_(
          (ask<cl_device_type>(cl.clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) !=
              0 &&
          (ask<cl_device_svm_capabilities>(cl.clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES) &
           CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0),
      reader_(is_shared_ ? nullptr : cl.clCreateCommandQueue(context_.get(), device, 0, nullptr)) {}

std::unique_ptr<ChannelMemory::Block> ChannelMemory::make() const {
  auto block = std::make_unique<Block>();
  cl_context context = context_.get();
  if (is_shared_) {
    void* memory =
        cl.clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, channel::size, 0);
    if (memory == nullptr) return nullptr;
    block->shared_.reset(memory, [context](void* freed) { cl.clSVMFree(context, freed); });
    channel::init(memory, channel::size, channel::Order::any_order);
    return block;
  }
  std::vector<char> fresh(channel::size);
  channel::init(fresh.data(), fresh.size(), channel::Order::any_order);
  block->buffer_.reset(
      cl.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, fresh.size(), fresh.data(), nullptr));
  if (!block->buffer_ || !reader_) return nullptr;
  return block;
}

std::optional<std::vector<char>> ChannelMemory::read_if_failed(const Block& block) const {
  const auto read = [&](std::size_t offset, std::size_t size, void* to) {
    if (is_shared_) std::memcpy(to, static_cast<const char*>(block.shared_.get()) + offset, size);
    return is_shared_ || cl.clEnqueueReadBuffer(reader_.get(), block.buffer_.get(), CL_TRUE, offset,
                                                size, to, 0, nullptr, nullptr) == CL_SUCCESS;
  };
  cl_uint failed = 1;
  read(sizeof failed * PF_STATUS_FAILED, sizeof failed, &failed);
  if (failed == 0) return std::nullopt;
  std::vector<char> bytes(channel::size);
  if (!read(0, bytes.size(), bytes.data())) bytes.clear();
  return bytes;
}

}  // namespace plainfault::bounds
