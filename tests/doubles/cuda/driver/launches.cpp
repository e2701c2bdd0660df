#include <cstring>

#include "doubles/cuda/driver/call.hpp"

using namespace cuda_double;

namespace {

void check_shape(const Shape& shape, const Entry& entry) {
  const auto [x, y, z] = shape.block;
  const std::uint64_t threads = std::uint64_t{x} * y * z;
  require(threads >= 1 && threads <= static_cast<unsigned>(entry.most_threads) && z <= 64);
  require(shape.grid[0] - 1 < 0x7FFFFFFF && shape.grid[1] - 1 < 65535 && shape.grid[2] - 1 < 65535);
  require(shape.shared_bytes <= static_cast<unsigned>(entry.most_shared_bytes));
}

const char* packed_parameters(void** extra, const Entry& entry) {
  const char* buffer = nullptr;
  std::size_t bytes = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const char*>(extra[1]);
    } else {
      require(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
      bytes = *static_cast<std::size_t*>(extra[1]);
    }
  }
  require(entry.parameters.empty() || (buffer != nullptr && bytes >= entry.parameter_bytes()));
  return buffer;
}

void launch(CUfunction function, const Shape& shape, CUstream handle, void** parameters,
            void** extra, bool dependent = false) {
  CUstream_st& stream = resolve(handle);
  Launch prepared =
      prepare(function, stream.context, shape, parameters, extra, stream.capture != nullptr);
  prepared.dependent = dependent;
  if (stream.capture) {
    submit(stream, {Work::kernel, prepared.entry, dependent});
    stream.dependencies.front()->launch = std::move(prepared);
    return;
  }
  submit(stream, work_of(prepared));
  if (driver.settings.blocking) wait_for(stream.end());
}

bool is_dependent(const CUlaunchConfig& config) {
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    if (config.attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
      return config.attrs[i].value.programmaticStreamSerializationAllowed != 0;
    }
  }
  return false;
}

}  // namespace

Launch cuda_double::prepare(CUfunction function, CUcontext context, const Shape& shape,
                            void** parameters, void** extra, bool keep_parameters) {
  const CUfunc_st& found = *driver.functions.at(function);
  require(found.context == nullptr || found.context == context, CUDA_ERROR_INVALID_HANDLE);
  const Entry& entry = *found.entry;
  check_shape(shape, entry);
  require(parameters == nullptr || extra == nullptr);
  require(parameters != nullptr || extra != nullptr || entry.parameters.empty());
  const char* packed = extra != nullptr ? packed_parameters(extra, entry) : nullptr;
  Launch launch = {function, found.entry, shape, false, {}};
  if (!keep_parameters && entry.body == nullptr) return launch;
  launch.parameters.resize(entry.parameter_bytes());
  for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
    const auto [offset, bytes] = entry.parameters[i];
    std::memcpy(&launch.parameters[offset], packed != nullptr ? packed + offset : parameters[i],
                bytes);
  }
  return launch;
}

Work cuda_double::work_of(const Launch& launch) {
  Work work = {Work::kernel, launch.entry, launch.dependent};
  for (Fault& fault : driver.settings.faults) {
    if (launch.entry->name.find(fault.kernel) != std::string::npos &&
        ++fault.matched == fault.launch) {
      work.fault = &fault;
    }
  }
  if (launch.entry->body != nullptr) {
    work.action = [launch] {
      const Entry& entry = *launch.entry;
      const int error = entry.body(entry.closure, launch.shape, launch.parameters.data());
      if (error != 0) running->sticky = static_cast<CUresult>(error);
    };
  }
  return work;
}

STREAM_API(cuLaunchKernel,
           (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
            unsigned bz, unsigned shared, CUstream stream, void** parameters, void** extra),
           {
             launch(function, {{gx, gy, gz}, {bx, by, bz}, shared}, stream, parameters, extra);
           })

STREAM_API(cuLaunchCooperativeKernel,
           (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
            unsigned bz, unsigned shared, CUstream stream, void** parameters),
           {
             require(std::uint64_t{gx} * gy * gz <= 132 * 32,
                     CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
             launch(function, {{gx, gy, gz}, {bx, by, bz}, shared}, stream, parameters, nullptr);
           })

STREAM_API(cuLaunchKernelEx,
           (const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra), {
             require(config != nullptr);
             launch(function, shape_of(*config), config->hStream, parameters, extra,
                    is_dependent(*config));
           })
