#include "watch/layer/opencl/checked/macros.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <sstream>

namespace plainfault::bounds {
namespace {

// 120 for the first "1.2" after `prefix`.
unsigned version_after(const std::string& text, const std::string& prefix, unsigned otherwise) {
  const std::size_t at = text.rfind(prefix);
  unsigned major = 0;
  unsigned minor = 0;
  const bool found = at != std::string::npos &&
                     std::sscanf(&text[at + prefix.size()], "%u.%u", &major, &minor) == 2;
  return found ? major * 100 + minor * 10 : otherwise;
}

bool is_name(const std::string& text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::all_of(text.begin(), text.end(), [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '_';
         });
}

// A line for each name: "-", or what it expands to in parentheses. Those keep its commas from
// needing a variadic macro, which NVIDIA's compiler lacks.
std::string expansions(cl_context context, cl_device_id device,
                       const std::vector<std::string>& names, const std::string& options) {
  std::string source =
      "#define PFB_QUOTE(x) #x\n#define PFB_TEXT(x) PFB_QUOTE(x)\n"
      "__constant char pfb_text[] = \"\"\n";
  for (const std::string& name : names) {
    source.append("#ifdef ").append(name).append("\nPFB_TEXT((").append(name);
    source.append(")) \"\\n\"\n#else\n\"-\\n\"\n#endif\n");
  }
  source +=
      ";\n__kernel void pfb_macros(__global char* pfb_to) {\n"
      "  for (uint pfb_i = 0; pfb_i < sizeof pfb_text && pfb_i < 65535; ++pfb_i)\n"
      "    pfb_to[pfb_i] = pfb_text[pfb_i];\n}\n";
  const char* text = source.c_str();
  const Owned<cl_program> program(
      cl.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
  if (!program || cl.clBuildProgram(program.get(), 1, &device, (options + " -w").c_str(), nullptr,
                                    nullptr) != CL_SUCCESS) {
    return {};
  }
  std::string lines(65536, '\0');
  const Owned<cl_kernel> kernel(cl.clCreateKernel(program.get(), "pfb_macros", nullptr));
  const Owned<cl_command_queue> queue(cl.clCreateCommandQueue(context, device, 0, nullptr));
  const Owned<cl_mem> buffer(
      cl.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, lines.size(), lines.data(), nullptr));
  cl_mem handle = buffer.get();
  const std::size_t one = 1;
  const bool ran = kernel && queue && buffer &&
                   cl.clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &handle) == CL_SUCCESS &&
                   cl.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0,
                                             nullptr, nullptr) == CL_SUCCESS &&
                   cl.clEnqueueReadBuffer(queue.get(), handle, CL_TRUE, 0, lines.size(),
                                          lines.data(), 0, nullptr, nullptr) == CL_SUCCESS;
  return ran ? lines.substr(0, lines.find('\0')) : "";
}

}  // namespace

rewriter::RewriteRequest request_for(cl_device_id device, std::string source, std::string options) {
  const auto text = [&](cl_device_info name) { return ask_text(cl.clGetDeviceInfo, device, name); };
  const auto number = [&](cl_device_info name) {
    return ask<cl_uint>(cl.clGetDeviceInfo, device, name);
  };
  rewriter::RewriteRequest request;
  request.device =
      text(CL_DEVICE_NAME) + '\n' + text(CL_DEVICE_VERSION) + '\n' + text(CL_DRIVER_VERSION);
  request.version = version_after(text(CL_DEVICE_VERSION), "OpenCL ", 120);
  request.address_bits = number(CL_DEVICE_ADDRESS_BITS);
  const unsigned language = version_after(options, "-cl-std=CL", std::min(request.version, 120U));

  auto& macros = request.macros;
  macros = {{"__OPENCL_VERSION__", std::to_string(request.version)},
            {"__OPENCL_C_VERSION__", std::to_string(language)},
            {"CL_VERSION_1_0", "100"},
            {"CL_VERSION_1_1", "110"},
            {"CL_VERSION_1_2", "120"},
            {"CL_VERSION_2_0", "200"},
            {"CL_VERSION_3_0", "300"}};
  if (number(CL_DEVICE_ENDIAN_LITTLE) != 0) macros["__ENDIAN_LITTLE__"] = "1";
  if (number(CL_DEVICE_IMAGE_SUPPORT) != 0) macros["__IMAGE_SUPPORT__"] = "1";
  if (options.find("-cl-fast-relaxed-math") != std::string::npos)
    macros["__FAST_RELAXED_MATH__"] = "1";
  std::istringstream extensions(text(CL_DEVICE_EXTENSIONS));
  for (std::string name; extensions >> name;) macros[name] = "1";
  if (request.version >= 300) {
    for (const auto& feature :
         ask_list<cl_name_version>(cl.clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_FEATURES)) {
      macros[feature.name] = "1";
    }
  }
  request.source = std::move(source);
  request.options = std::move(options);
  return request;
}

bool correct_macros(cl_context context, cl_device_id device, const std::vector<std::string>& names,
                    rewriter::RewriteRequest& request) {
  if (names.empty()) return false;
  const auto before = request.macros;
  std::istringstream lines(expansions(context, device, names, request.options));
  std::string line;
  for (const std::string& name : names) {
    if (!std::getline(lines, line) || lines.eof() || line.empty()) break;
    const std::string body = line.substr(1, line.size() - 2);
    // A driver may rename a built-in function by a macro, and Clang knows only the usual name.
    const bool renames = is_name(body) && body.size() > name.size() && body[0] == '_' &&
                         body.compare(body.size() - name.size(), name.size(), name) == 0;
    if (line[0] == '(') {
      request.macros[name] = renames ? name : body;
    } else {
      request.macros.erase(name);
    }
  }
  return request.macros != before;
}

}  // namespace plainfault::bounds
