// plainfault-rewriter: reads a RewriteRequest on stdin, and writes a Rewritten on stdout. It is a
// program of its own since a driver loads its own LLVM, and since Clang may crash.
#include "instrument/opencl_c/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <iterator>

#include "instrument/opencl_c/frontend.hpp"
#include "instrument/opencl_c/linkage.hpp"
#include "instrument/opencl_c/writer.hpp"

namespace plainfault::rewriter {
namespace {

// The user's program may include <plainfault/kernel.h> too, so the algorithm takes other names.
std::string prelude(std::uint64_t kept_objects, std::size_t pending, bool no_static) {
  static constexpr const char* pieces[] = {
#include "prelude.inc"
  };
  std::string text =
      fmt::format("#define PFB_KEPT {}u\n#define PFB_PENDING {}u\n#define PFB_COLD_LINKAGE {}\n",
                  std::max<std::uint64_t>(kept_objects, 1), pending, no_static ? "" : "PFB_STATIC");
  for (const char* piece : pieces) text += piece;
  for (std::size_t at = 0; (at = text.find("pf_", at)) != std::string::npos;) {
    text.replace(at, 3, "pfb_channel_");
  }
  return text;
}

// A condition for the driver's preprocessor: that it would have read the source in another way.
std::string disagreement(const RewriteRequest& request, const Dependencies& dependencies) {
  std::string condition = "0";
  for (const auto& [name, expanded] : dependencies.macros) {
    const auto macro = request.macros.find(name);
    const bool defined = macro != request.macros.end();
    condition += fmt::format(" || {}defined({})", defined ? "!" : "", name);
    if (defined && expanded && !macro->second.empty() &&
        macro->second.find_first_not_of("0123456789") == std::string::npos) {
      condition += fmt::format(" || {} + 0 != {}", name, macro->second);
    }
  }
  return condition;
}

bool has_float_arithmetic(const Tree& tree) {
  return std::any_of(tree.nodes.begin(), tree.nodes.end(), [](const Node& node) {
    return node.type.what == Type::floating &&
           (node.kind == Kind::update || node.kind == Kind::step ||
            (node.kind == Kind::binary && node.op != Op::comma) ||
            (node.kind == Kind::builtin && node.op != Op::vector_load));
  });
}

bool is_pocl_on_a_cpu(const std::string& device) {
  return device.find("PoCL") != std::string::npos &&
         (device.rfind("pthread", 0) == 0 || device.rfind("cpu", 0) == 0);
}

void rewrite(const RewriteRequest& request, Dependencies& dependencies, Rewritten& result) {
  const BuildOptions options = parse_build_options(request.options);
  if (!options.unknown.empty())
    throw Refusal("its build option " + options.unknown + " is not known");
  if (options.standard.find("++") != std::string::npos) throw Refusal("it is C++ for OpenCL");
  std::string undefine;
  std::string unsure;
  for (const BuildOptions::Macro& macro : options.macros) {
    undefine += "#undef " + macro.name + "\n";
    if (!macro.is_quoted) continue;
    dependencies.macros[macro.name] = false;
    const auto known = request.macros.find(macro.name);
    if (known == request.macros.end() || known->second == macro.name) unsure = macro.name;
  }
  if (!unsure.empty()) throw Refusal("its build options have quotes in the macro " + unsure);

  Source source = preprocess(request, options, dependencies);
  Parsed parsed = parse(request, options, source);
  Workarounds avoid;
  avoid.no_vectors = request.macros.count("cl_intel_vec_len_hint") != 0;
  avoid.no_loops = request.device.rfind("llvmpipe", 0) == 0;
  avoid.no_checks_in_safe_rows = is_pocl_on_a_cpu(request.device);
  avoid.no_static = has_local_variables(parsed.tree);
  Writer writer(std::move(source), parsed, avoid, result);
  const std::string program = writer.program();
  result.source = fmt::format(
      "#if {}\n__kernel void {}(void) {{}}\n#else\n{}"
      "#pragma clang diagnostic ignored \"-Weverything\"\n"
      "typedef char pfb_same_address_bits[sizeof(size_t) * 8 == {} ? 1 : -1];\n{}\n{}\n#endif\n",
      disagreement(request, dependencies), macros_differ_kernel, undefine, request.address_bits,
      prelude(result.kept_objects, writer.pending(), avoid.no_static), program);
  result.options = request.options + " -w";
  if (has_float_arithmetic(parsed.tree)) result.reordering = options.reordering;
  result.tree = std::move(parsed.tree);
}

Rewritten answer(const RewriteRequest& request) {
  Rewritten result;
  Dependencies dependencies;
  try {
    rewrite(request, dependencies, result);
  } catch (const Refusal& refusal) {
    result = {};
    result.refusal = refusal.what();
  }
  for (const auto& macro : dependencies.macros) result.consulted.push_back(macro.first);
  for (const std::string& path : dependencies.files) result.files[path] = fingerprint(path);
  return result;
}

}  // namespace

std::optional<int> run_on_opencl_c(int argc, char** argv) {
  if (argc == 1 && isatty(STDIN_FILENO) == 0) {
    // The user's program is waiting. Ended by the signal, this leaves it unchecked.
    alarm(60);
    const std::string input(std::istreambuf_iterator<char>(std::cin), {});
    if (const auto request = decode_request(input)) {
      std::cout << encode(answer(*request)) << std::flush;
      return std::cout ? 0 : 1;
    }
  } else if (const auto source = argc == 2 || argc == 3 ? read_file(argv[1]) : std::nullopt) {
    RewriteRequest request;
    request.source = *source;
    request.options = argc == 3 ? argv[2] : "";
    const Rewritten result = answer(request);
    for (const std::string& gap : result.gaps) std::cerr << "not checked: " << gap << '\n';
    if (!result.refusal.empty()) std::cerr << "cannot rewrite: " << result.refusal << '\n';
    std::cout << result.source;
    return result.refusal.empty() ? 0 : 1;
  }
  return std::nullopt;
}

}  // namespace plainfault::rewriter
