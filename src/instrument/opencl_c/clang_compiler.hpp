// Runs Clang in this process, on text that is in memory.
#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/LexDiagnostic.h>
#include <clang/Lex/PreprocessorOptions.h>

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "instrument/exchange.hpp"

namespace plainfault::rewriter {

// In no real folder, so that an #include finds nothing beside it.
inline constexpr char main_file[] = "/dev/plainfault-source.cl";
inline constexpr char main_file_shown[] = "<source>";

/// Keeps the first error, with the place that `where` gives it.
class Complaints : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& info) override {
    if (info.getID() == clang::diag::warn_pp_undef_identifier) {
      if (on_undefined) on_undefined(info.getArgIdentifier(0)->getName().str());
    } else if (level >= clang::DiagnosticsEngine::Error && error.empty()) {
      llvm::SmallString<128> message;
      info.FormatDiagnostic(message);
      if (info.hasSourceManager() && info.getLocation().isValid()) {
        error = where(info.getSourceManager(), info.getLocation()) + ": ";
      }
      error += message.str().str();
    }
  }

  std::function<std::string(const clang::SourceManager&, clang::SourceLocation)> where;
  std::function<void(const std::string&)> on_undefined;
  std::string error;
};

class WatchedFiles : public llvm::vfs::ProxyFileSystem {
 public:
  explicit WatchedFiles(std::set<std::string>& paths)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), paths_(paths) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    paths_.insert(path.str());
    return ProxyFileSystem::openFileForRead(path);
  }

 private:
  std::set<std::string>& paths_;
};

/// Runs `action` on `text` as the main file. `files` gains each path that Clang tried to open.
inline void compile(const RewriteRequest& request, std::vector<std::string> arguments,
                    const std::string& text, clang::FrontendAction& action, Complaints& complaints,
                    std::set<std::string>& files) {
  arguments.insert(arguments.end(),
                   {"-triple", request.address_bits == 32 ? "spir" : "spir64", "-nostdsysteminc",
                    "-nobuiltininc", "-fno-caret-diagnostics", "-x", "cl", main_file});
  arguments.push_back(std::string("-fmacro-prefix-map=") + main_file + '=' + main_file_shown);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  clang::CompilerInstance compiler;
  compiler.createDiagnostics(&complaints, false);
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers,
                                                 compiler.getDiagnostics())) {
    return;
  }
  compiler.createDiagnostics(&complaints, false);
  compiler.getPreprocessorOpts().addRemappedFile(
      main_file, llvm::MemoryBuffer::getMemBufferCopy(text, main_file).release());
  compiler.createFileManager(new WatchedFiles(files));
  compiler.ExecuteAction(action);
}

}  // namespace plainfault::rewriter
