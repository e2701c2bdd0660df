#include "watch/layer/opencl/checked/twin_kernel.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "watch/layer/opencl/checked/channels.hpp"
#include "watch/layer/opencl/objects.hpp"

namespace plainfault::bounds {

using rewriter::LaunchBounds;
using rewriter::Type;

using layers::opencl::Argument;
using layers::opencl::find_svm;

TwinKernel::TwinKernel(cl_program original_program, cl_kernel original)
    : original_program_(original_program), program_(program_of(original_program)) {
  if (program_ && program_->rewritten().refusal.empty()) {
    const std::string name = ask_text(cl.clGetKernelInfo, original, CL_KERNEL_FUNCTION_NAME);
    const auto count = ask<cl_uint>(cl.clGetKernelInfo, original, CL_KERNEL_NUM_ARGS);
    for (const rewriter::Kernel& kernel : program_->rewritten().kernels) {
      if (kernel.name == name && kernel.objects.size() == count) rewritten_ = &kernel;
    }
    if (rewritten_ == nullptr) note_gap("the driver and Clang read " + name + " differently");
  }
  hold_program(original_program_);
}

TwinKernel::~TwinKernel() { drop_program(original_program_); }

std::shared_ptr<TwinKernel> TwinKernel::clone(cl_kernel original) const {
  auto twin = std::make_shared<TwinKernel>(original_program_, original);
  twin->given_up_ = given_up_;
  return twin;
}

const Type& TwinKernel::type_of(std::size_t parameter) const {
  const rewriter::Tree& tree = program_->rewritten().tree;
  return tree.variables[tree.functions[rewritten_->function].first_parameter + parameter].type;
}

LaunchBounds TwinKernel::bounds_of(const Arguments& arguments, const Enqueue& enqueue) const {
  LaunchBounds bounds;
  for (cl_uint axis = 0; axis < enqueue.dimensions; ++axis) {
    bounds.offset[axis] = enqueue.offset != nullptr ? enqueue.offset[axis] : 0;
    bounds.global[axis] = enqueue.global[axis];
    bounds.local[axis] = enqueue.local != nullptr ? enqueue.local[axis] : 0;
  }
  bounds.arguments.resize(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    const Type& type = type_of(i);
    auto& [bits, room] = bounds.arguments[i];
    if (type.what == Type::integer && !argument.bytes.empty()) {
      std::memcpy(&bits, argument.bytes.data(), std::min(argument.bytes.size(), sizeof bits));
    } else if (type.what != Type::pointer) {
      continue;
    } else if (argument.is_svm) {
      const auto place = find_svm(argument.handle()).value_or(layers::opencl::SvmPlace{});
      bits = place.offset;
      room = place.bytes;
    } else if (type.space == rewriter::Space::local) {
      room = argument.size;
    } else if (const void* buffer = arguments[i].handle()) {
      room = ask<size_t>(cl.clGetMemObjectInfo, static_cast<cl_mem>(const_cast<void*>(buffer)),
                         CL_MEM_SIZE);
    }
  }
  return bounds;
}

bool TwinKernel::is_proved(const LaunchBounds& bounds) {
  if (!layers::checking().proofs) return false;
  if (const auto known = proofs_.find(bounds); known != proofs_.end()) return known->second;
  constexpr std::size_t remembered = 256;
  if (proofs_.size() == remembered) proofs_.clear();
  return proofs_[bounds] =
             proves_in_bounds(program_->rewritten().tree, rewritten_->function, bounds);
}

bool TwinKernel::set_arguments(const Arguments& arguments, const LaunchBounds& bounds,
                               const ChannelMemory::Block& channel) {
  const cl_uint tag = 1;
  cl_uint next = 0;
  bool accepted = true;
  const auto add = [&](std::size_t size, const void* value) {
    accepted &= cl.clSetKernelArg(copy_.get(), next++, size, value) == CL_SUCCESS;
  };
  for (const Argument& argument : arguments) {
    if (argument.is_svm) {
      accepted &= cl.clSetKernelArgSVMPointer(copy_.get(), next++, argument.handle()) == CL_SUCCESS;
    } else {
      add(argument.size, argument.bytes.empty() ? nullptr : argument.bytes.data());
    }
  }
  accepted &= channel.set_as_argument(copy_.get(), next++);
  add(sizeof tag, &tag);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (type_of(i).what != Type::pointer) continue;
    const auto [offset, size] = bounds.arguments[i];
    for (const cl_ulong word : {size, rewriter::placement(offset, rewritten_->objects[i])}) {
      add(sizeof word, &word);
    }
  }
  return accepted;
}

bool TwinKernel::launch(const Arguments& arguments, const Enqueue& enqueue, std::string& gap) {
  if (rewritten_ == nullptr) return false;
  static std::atomic<std::uint64_t> launches{0};
  const std::uint64_t number = ++launches;
  const std::string& name = rewritten_->name;
  const auto is_known = [](const Argument& each) {
    return each.is_set && (!each.is_svm || each.handle() == nullptr || find_svm(each.handle()));
  };
  if (given_up_ != nullptr) {
    gap = name + given_up_;
  } else if (enqueue.dimensions > 3 || enqueue.global == nullptr ||
             !std::all_of(arguments.begin(), arguments.end(), is_known)) {
    gap = name + " has an argument whose size is not known";
  }
  if (!gap.empty()) return false;
  const LaunchBounds bounds = bounds_of(arguments, enqueue);
  if (is_proved(bounds)) return false;
  if (const std::string& option = program_->rewritten().reordering;
      !option.empty() && !layers::checking().fast_math) {
    gap = "it has " + option + ", and --no-check-fast-math was given";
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

  Launched launched{program_, rewritten_, number, number, layers::capture_stack(), {}};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const void* handle = type_of(i).what == Type::pointer ? arguments[i].handle() : nullptr;
    launched.allocations.push_back(handle != nullptr ? layers::opencl::allocation_stack(handle)
                                                     : 0);
  }
  cl_int status = CL_OUT_OF_RESOURCES;
  with_channel(
      enqueue.queue, std::move(launched), enqueue.wait_count != 0, [&](const auto& channel) {
        cl_event event = nullptr;
        status = !set_arguments(arguments, bounds, channel)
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

}  // namespace plainfault::bounds
