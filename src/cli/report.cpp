#include "cli/command.hpp"

#include <plainfault/core/format.hpp>
#include <plainfault/record/record.hpp>

#include <CLI/CLI.hpp>
#include <iostream>
#include <set>

#include "page/page.hpp"
#include "text/counts.hpp"

namespace plainfault::cli {
namespace {

struct Options {
  std::vector<std::string> files;
  std::string page;
  std::vector<std::string> source_folders;
  bool no_source = false;
};

/// Containers give processes on different machines the same host name and number, so a name that
/// an earlier file has used gets its own file's name too.
Record load_all(const std::vector<std::string>& files) {
  Record all;
  std::set<std::string> taken;
  for (const std::string& file : files) {
    Record one = load_record(file);
    std::set<std::string> used;
    const auto tell_apart = [&](std::string& process) {
      if (taken.count(process) != 0) process += " in " + file;
      if (!process.empty()) used.insert(process);
    };
    for (RecordedFault& fault : one.faults) tell_apart(fault.process);
    for (RecordedLedger& ledger : one.ledgers) tell_apart(ledger.process);
    taken.merge(used);
    all.merge(std::move(one), files.size() > 1 ? file : "");
  }
  return all;
}

void write_page(const Options& options) {
  page::require_not_a_record(options.page, options.files);
  page::Sources sources;
  for (const std::string& folder : options.source_folders) sources.allow_moved(folder);
  if (options.source_folders.empty() && !options.no_source) sources.allow(".");
  page::save_page(load_all(options.files), options.page, sources);

  // Whoever passes the page on should know what is in it.
  std::string said;
  format_to(said, "plainfault: wrote \"{}\"", {options.page});
  if (!sources.quoted().empty()) {
    format_to(said, ", with lines from {}:", {text::count_text(sources.quoted().size(), "file")});
    for (const std::string& file : sources.quoted()) format_to(said, "\n  {}", {file});
  } else if (!options.no_source) {
    said += ", with no source lines: --source-dir says where they are";
  }
  std::cerr << said << '\n';
}

constexpr const char* notes =
    R"(A record comes from `plainfault run --output FILE`, or from the library's save_record(). The text
goes to stdout. A page quotes the source lines that the record names, and says which files it read.

Examples:
  plainfault report run.json
  plainfault report run.json --html run.html --no-source

Exit status:
  0  it was shown, whether or not it has faults
  2  an option is wrong, or a file could not be read or written)";

}  // namespace

Action declare_report(CLI::App& app) {
  app.footer(notes);
  const auto options = std::make_shared<Options>();
  app.add_option("FILE", options->files, "Saved records. Several are shown as one.")->required();
  CLI::Option* html =
      app.add_option("--html", options->page, "Write one offline page instead")->type_name("PAGE");
  CLI::Option* folders =
      app.add_option("--source-dir", options->source_folders,
                     "Quote source from here, not the working directory; may be repeated")
          ->type_name("DIR")
          ->allow_extra_args(false)
          ->needs(html);
  app.add_flag("--no-source", options->no_source, "Read no source files")
      ->needs(html)
      ->excludes(folders);
  return [options, html] {
    if (html->count() != 0) {
      write_page(*options);
    } else if (!(std::cout << to_string(load_all(options->files)) << std::endl)) {
      throw std::runtime_error("cannot write the report");
    }
    return 0;
  };
}

}  // namespace plainfault::cli
