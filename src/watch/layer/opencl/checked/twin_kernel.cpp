#include "watch/layer/opencl/checked/twin_kernel.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "watch/journal/settings.hpp"
#include "watch/layer/opencl/checked/channels.hpp"

namespace plainfault::bounds {

using rewriter::LaunchBounds;
using rewriter::Type;

Kernel::Kernel(std::shared_ptr<Program> program, const rewriter::Kernel& rewritten)
    : program_(std::move(program)), rewritten_(rewritten), arguments_(rewritten.objects.size()) {}

std::shared_ptr<Kernel> Kernel::clone() {
  auto twin = std::make_shared<Kernel>(program_, rewritten_);
  const std::lock_guard lock(mutex_);
  twin->arguments_ = arguments_;
  twin->given_up_ = given_up_;
  return twin;
}

void Kernel::set(cl_uint index, Argument argument) {
  const std::lock_guard lock(mutex_);
  if (index < arguments_.size()) arguments_[index] = std::move(argument);
}

void Kernel::give_up(const char* reason) {
  const std::lock_guard lock(mutex_);
  given_up_ = reason;
}

const Type& Kernel::type_of(std::size_t parameter) const {
  const rewriter::Tree& tree = program_->rewritten().tree;
  return tree.variables[tree.functions[rewritten_.function].first_parameter + parameter].type;
}

// A buffer, an SVM pointer, or null.
const void* Kernel::handle_of(std::size_t parameter) const {
  const Argument& argument = arguments_[parameter];
  const void* handle = argument.pointer;
  if (argument.bytes.size() == sizeof handle) {
    std::memcpy(&handle, argument.bytes.data(), sizeof handle);
  }
  return handle;
}

LaunchBounds Kernel::bounds_of(const Enqueue& enqueue) const {
  LaunchBounds bounds;
  for (cl_uint axis = 0; axis < enqueue.dimensions; ++axis) {
    bounds.offset[axis] = enqueue.offset != nullptr ? enqueue.offset[axis] : 0;
    bounds.global[axis] = enqueue.global[axis];
    bounds.local[axis] = enqueue.local != nullptr ? enqueue.local[axis] : 0;
  }
  bounds.arguments.resize(arguments_.size());
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = arguments_[i];
    const Type& type = type_of(i);
    auto& [bits, room] = bounds.arguments[i];
    if (type.what == Type::integer && !argument.bytes.empty()) {
      std::memcpy(&bits, argument.bytes.data(), std::min(argument.bytes.size(), sizeof bits));
    } else if (type.what != Type::pointer) {
      continue;
    } else if (argument.is_svm || type.space == rewriter::Space::local) {
      bits = argument.offset;
      room = argument.size;
    } else if (const void* buffer = handle_of(i)) {
      room = ask<size_t>(cl.clGetMemObjectInfo, static_cast<cl_mem>(const_cast<void*>(buffer)),
                         CL_MEM_SIZE);
    }
  }
  return bounds;
}

bool Kernel::is_proved(const LaunchBounds& bounds) {
  if (!settings.proofs) return false;
  if (const auto known = proofs_.find(bounds); known != proofs_.end()) return known->second;
  constexpr std::size_t remembered = 256;
  if (proofs_.size() == remembered) proofs_.clear();
  return proofs_[bounds] =
             proves_in_bounds(program_->rewritten().tree, rewritten_.function, bounds);
}

bool Kernel::set_arguments(const LaunchBounds& bounds, cl_mem channel, cl_uint tag) {
  cl_uint next = 0;
  bool accepted = true;
  const auto add = [&](std::size_t size, const void* value) {
    accepted &= cl.clSetKernelArg(copy_.get(), next++, size, value) == CL_SUCCESS;
  };
  for (const Argument& argument : arguments_) {
    if (argument.is_svm) {
      accepted &= cl.clSetKernelArgSVMPointer(copy_.get(), next++, argument.pointer) == CL_SUCCESS;
    } else {
      add(argument.size, argument.bytes.empty() ? nullptr : argument.bytes.data());
    }
  }
  add(sizeof(cl_mem), &channel);
  add(sizeof tag, &tag);
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (type_of(i).what != Type::pointer) continue;
    const auto [offset, size] = bounds.arguments[i];
    for (const cl_ulong word : {size, rewriter::placement(offset, rewritten_.objects[i])}) {
      add(sizeof word, &word);
    }
  }
  return accepted;
}

// If false, the original is to run, and `gap` says why unless it is proved or explained already.
bool Kernel::launch_checked(const Enqueue& enqueue, std::uint64_t number, std::string& gap) {
  const std::string& name = rewritten_.name;
  const std::lock_guard lock(mutex_);
  if (given_up_ != nullptr) {
    gap = name + given_up_;
  } else if (enqueue.dimensions > 3 || enqueue.global == nullptr ||
             !std::all_of(arguments_.begin(), arguments_.end(), std::mem_fn(&Argument::is_set))) {
    gap = name + " has an argument whose size is not known";
  }
  if (!gap.empty()) return false;
  const LaunchBounds bounds = bounds_of(enqueue);
  if (is_proved(bounds)) return false;
  if (const std::string& option = program_->rewritten().reordering;
      !option.empty() && !settings.fast_math) {
    gap = "with " + option + ", checks could change how it rounds; --check-fast-math accepts that";
    return false;
  }
  // A CPU's driver keeps a whole group's private memory on one thread's stack, and checks nothing.
  constexpr std::uint64_t bytes_an_object = 40;
  constexpr std::uint64_t most_bytes = 1 << 20;
  const std::uint64_t group = bounds.local[0] * bounds.local[1] * bounds.local[2];
  if (group * program_->rewritten().kept_objects * bytes_an_object > most_bytes) {
    gap =
        name + " keeps pointers in structs or arrays, and its groups are too large to follow them";
    return false;
  }
  if (!copy_) copy_ = program_->make_kernel(name);
  if (!copy_) return false;

  Launched launched{program_, &rewritten_, number, layers::capture_stack(), {}, nullptr};
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const void* handle = type_of(i).what == Type::pointer ? handle_of(i) : nullptr;
    launched.allocations.push_back(handle != nullptr ? layers::opencl::allocation_stack(handle)
                                                     : nullptr);
  }
  cl_int status = CL_OUT_OF_RESOURCES;
  with_channel(enqueue.queue, std::move(launched), [&](cl_mem channel, cl_uint tag) {
    cl_event event = nullptr;
    status = !set_arguments(bounds, channel, tag)
                 ? CL_INVALID_KERNEL_ARGS
                 : cl.clEnqueueNDRangeKernel(enqueue.queue, copy_.get(), enqueue.dimensions,
                                             enqueue.offset, enqueue.global, enqueue.local,
                                             enqueue.wait_count, enqueue.wait_list, &event);
    if (status == CL_SUCCESS && enqueue.event != nullptr) {
      cl.clRetainEvent(event);
      *enqueue.event = event;
    }
    return Owned<cl_event>(status == CL_SUCCESS ? event : nullptr);
  });
  if (status == CL_SUCCESS) return true;
  gap = "the driver refused to launch the checked copy of " + name + ", with error " +
        std::to_string(status);
  return false;
}

cl_int Kernel::launch(cl_kernel original, const Enqueue& enqueue) {
  static std::atomic<std::uint64_t> launches{0};
  std::string gap;
  bool launched = false;
  layers::if_heap_allows([&] { launched = launch_checked(enqueue, ++launches, gap); });
  if (launched) return CL_SUCCESS;
  const cl_int status = cl.clEnqueueNDRangeKernel(
      enqueue.queue, original, enqueue.dimensions, enqueue.offset, enqueue.global, enqueue.local,
      enqueue.wait_count, enqueue.wait_list, enqueue.event);
  if (status == CL_SUCCESS && !gap.empty())
    layers::if_heap_allows([&] { program_->note_gap(gap); });
  return status;
}

}  // namespace plainfault::bounds
