// plainfault-rewriter: prints the checked copy of a file, or answers the OpenCL layer.
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iostream>

#include "instrument/opencl_c/command.hpp"
#include "instrument/ptx/command.hpp"

int main(int argc, char** argv) {
  std::string kind = argc == 2 ? std::filesystem::path(argv[1]).extension().string() : "";
  std::transform(kind.begin(), kind.end(), kind.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  if (kind == ".ptx" || kind == ".cubin" || kind == ".fatbin")
    return plainfault::ptx::print_checked_copy(argv[1]);
#if PLAINFAULT_WITH_CLANG
  if (const auto status = plainfault::rewriter::run_on_opencl_c(argc, argv)) return *status;
#endif
  std::cerr << "usage: plainfault-rewriter FILE.cl [\"BUILD OPTIONS\"]\n"
               "       plainfault-rewriter FILE.ptx|FILE.cubin|FILE.fatbin\n"
               "Prints the checked copy of a program, as `plainfault run` would build it.\n"
            << (PLAINFAULT_WITH_CLANG != 0
                    ? ""
                    : "OpenCL C needs Clang, which this was built without.\n");
  return 2;
}
