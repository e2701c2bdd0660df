// The calls that make, build and release programs.
#include <map>

#include "watch/layer/checks/cache.hpp"
#include "watch/layer/opencl/checked/twin_program.hpp"

namespace plainfault::bounds {
namespace {

using layers::if_heap_allows;
using Notify = void(CL_CALLBACK*)(cl_program, void*);

struct Entry {
  /// The user's references, and one for each kernel.
  unsigned references = 1;
  /// Set if it was not made from source.
  std::shared_ptr<const rewriter::Rewritten> known;
  std::shared_ptr<TwinProgram> program;
  Context context;
};

struct Entries {
  std::mutex mutex;
  std::map<cl_program, Entry> by_handle;
  const char* gap_in_all = nullptr;
};

// Copies are released after the lock, since that calls the driver.
template <class Change>
Entry change(cl_program original, Change&& apply) {
  Entries& entries = lasting<Entries>();
  const std::lock_guard lock(entries.mutex);
  const auto found = entries.by_handle.find(original);
  if (found == entries.by_handle.end()) return {};
  Entry before = found->second;
  apply(found->second);
  if (found->second.references == 0) entries.by_handle.erase(found);
  return before;
}

Entry entry_of(cl_program original) {
  return change(original, [](Entry&) {});
}

template <class Make>
cl_program enrol(cl_context context, cl_program original, Make&& make) {
  if (original == nullptr) return nullptr;
  if_heap_allows([&] {
    Entry entry = make();
    entry.context = share(context);
    Entries& entries = lasting<Entries>();
    const std::lock_guard lock(entries.mutex);
    std::swap(entries.by_handle[original], entry);
  });
  return original;
}

Entry without_source(std::optional<rewriter::Rewritten> known, const char* otherwise) {
  if (!known) known.emplace().refusal = otherwise;
  return {1, std::make_shared<rewriter::Rewritten>(std::move(*known)), nullptr, nullptr};
}

cl_program CL_API_CALL create_with_source(cl_context context, cl_uint count, const char** strings,
                                          const size_t* lengths, cl_int* status) {
  return enrol(context, cl.clCreateProgramWithSource(context, count, strings, lengths, status),
               [] { return Entry{}; });
}

cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                          const cl_device_id* devices, const size_t* lengths,
                                          const unsigned char** binaries, cl_int* statuses,
                                          cl_int* status) {
  return enrol(
      context,
      cl.clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status),
      [&] {
        const auto binary = [&](cl_uint i) {
          return std::string_view(reinterpret_cast<const char*>(binaries[i]), lengths[i]);
        };
        auto known = find_cached(binary(0));
        for (cl_uint i = 1; known && i < count; ++i) {
          const auto other = find_cached(binary(i));
          if (!other || other->source != known->source) known.reset();
        }
        return without_source(std::move(known),
                              "it came as a binary whose source no run has seen; if the program "
                              "caches binaries, clear that cache");
      });
}

cl_program CL_API_CALL create_with_il(cl_context context, const void* il, size_t length,
                                      cl_int* status) {
  return enrol(context, cl.clCreateProgramWithIL(context, il, length, status),
               [] { return without_source({}, "it came as SPIR-V"); });
}

cl_program CL_API_CALL link(cl_context context, cl_uint device_count, const cl_device_id* devices,
                            const char* options, cl_uint count, const cl_program* parts,
                            Notify notify, void* data, cl_int* status) {
  cl_program linked =
      cl.clLinkProgram(context, device_count, devices, options, count, parts, notify, data, status);
  return enrol(context, linked, [&] {
    Entry entry;
    if (options == nullptr ||
        std::string_view(options).find("-create-library") == std::string::npos) {
      entry.program = TwinProgram::refused(linked, "it was compiled and linked in separate steps");
    }
    return entry;
  });
}

void prepare(cl_program original, cl_uint count, const cl_device_id* given, const char* options) {
  const Entry entry = entry_of(original);
  std::vector<cl_device_id> devices =
      given != nullptr ? std::vector(given, given + count)
                       : ask_list<cl_device_id>(cl.clGetProgramInfo, original, CL_PROGRAM_DEVICES);
  if (devices.empty() || !entry.context) return;
  std::shared_ptr<TwinProgram> program;
  if (entry.known) {
    program = TwinProgram::from_binary({original, entry.context, std::move(devices)}, *entry.known);
  } else if (entry.program &&
             devices.size() < ask<cl_uint>(cl.clGetProgramInfo, original, CL_PROGRAM_NUM_DEVICES)) {
    program = TwinProgram::refused(original, "it was built in several steps for several devices");
  } else {
    program = TwinProgram::from_source({original, entry.context, std::move(devices)},
                                       ask_text(cl.clGetProgramInfo, original, CL_PROGRAM_SOURCE),
                                       options != nullptr ? options : "");
  }
  change(original, [&](Entry& changed) {
    changed.program = program;
    if (const char* reason = lasting<Entries>().gap_in_all) program->note_gap(reason);
  });
}

cl_int CL_API_CALL build(cl_program original, cl_uint count, const cl_device_id* devices,
                         const char* options, Notify notify, void* data) {
  // A driver may finish a build before it returns, so doing that here is allowed. The callback then
  // finds the copy ready.
  const cl_int status = cl.clBuildProgram(original, count, devices, options, nullptr,
                                          notify != nullptr ? nullptr : data);
  if (status == CL_SUCCESS) if_heap_allows([&] { prepare(original, count, devices, options); });
  if (notify != nullptr && (status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE)) {
    notify(original, data);
  }
  return status;
}

// The binaries are those of the user's own source. If one comes back in a later run, the cache
// has its checked copy.
cl_int CL_API_CALL get_info(cl_program original, cl_program_info name, size_t room, void* value,
                            size_t* size) {
  const cl_int status = cl.clGetProgramInfo(original, name, room, value, size);
  if (status != CL_SUCCESS || name != CL_PROGRAM_BINARIES || value == nullptr) return status;
  if_heap_allows([&] {
    const auto program = program_of(original);
    if (!program) return;
    const auto sizes = ask_list<size_t>(cl.clGetProgramInfo, original, CL_PROGRAM_BINARY_SIZES);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const char* binary = static_cast<const char* const*>(value)[i];
      if (binary != nullptr && sizes[i] != 0)
        store_cached({binary, sizes[i]}, program->rewritten());
    }
  });
  return status;
}

cl_int CL_API_CALL retain(cl_program original) {
  hold_program(original);
  return cl.clRetainProgram(original);
}

cl_int CL_API_CALL release(cl_program original) {
  drop_program(original);
  return cl.clReleaseProgram(original);
}

}  // namespace

std::shared_ptr<TwinProgram> program_of(cl_program original) { return entry_of(original).program; }

void hold_program(cl_program original) {
  change(original, [](Entry& entry) { ++entry.references; });
}

void drop_program(cl_program original) {
  change(original, [](Entry& entry) { --entry.references; });
}

void note_gap_in_all(const char* reason) noexcept {
  Entries& entries = lasting<Entries>();
  const std::lock_guard lock(entries.mutex);
  entries.gap_in_all = reason;
  for (const auto& each : entries.by_handle) {
    if (each.second.program) if_heap_allows([&] { each.second.program->note_gap(reason); });
  }
}

void intercept_programs(cl_icd_dispatch& table) {
  intercept(table.clCreateProgramWithSource, create_with_source);
  intercept(table.clCreateProgramWithBinary, create_with_binary);
  intercept(table.clCreateProgramWithIL, create_with_il);
  intercept(table.clLinkProgram, link);
  intercept(table.clBuildProgram, build);
  intercept(table.clGetProgramInfo, get_info);
  intercept(table.clRetainProgram, retain);
  intercept(table.clReleaseProgram, release);
}

}  // namespace plainfault::bounds
