#include "cli/command.hpp"

#include <plainfault/core/format.hpp>
#include <plainfault/record/record.hpp>

#include <CLI/CLI.hpp>
#include <iostream>
#include <set>

#include "page/outputs.hpp"
#include "page/page.hpp"
#include "record/faults.hpp"

namespace plainfault::cli {
namespace {

struct Options {
  std::vector<std::string> files;
  std::string page;
  std::vector<std::string> source_folders;
  bool no_source = false;
  int fault_status = 0;
  bool strict = false;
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

void write_page(const Options& options, const Record& record) {
  page::Sources sources;
  for (const std::string& folder : options.source_folders) sources.allow_moved(folder);
  page::save_page(record, options.page, sources);
  std::cerr << page::what_was_written(options.page, sources);
  if (sources.quoted().empty() && !options.no_source) {
    std::cerr << ", with no source lines: --source-dir says where they are";
  }
  std::cerr << '\n';
}

bool has_kernel_fault(const Record& record) {
  return std::any_of(record.faults.begin(), record.faults.end(), [](const RecordedFault& fault) {
    return fault.kind == "out_of_bounds" || fault.kind == "check";
  });
}

constexpr const char* notes =
    R"(A record comes from `plainfault run --output FILE`, or from the library's save_record(). The text
goes to stdout. A page quotes source lines only from --source-dir, and says which files it read.

Examples:
  plainfault report run.json
  plainfault report run.json --html run.html --source-dir .

Exit status:
  0  it was shown, whether or not it has faults (see --fault-status)
  2  an option is wrong, or a file could not be read or written)";

}  // namespace

Action declare_report(CLI::App& app) {
  app.footer(notes);
  const auto options = std::make_shared<Options>();
  app.add_option("FILE", options->files, "Saved records. Several are shown as one.")->required();
  CLI::Option* html =
      app.add_option("--html", options->page, "Write one offline page instead")->type_name("PAGE");
  CLI::Option* folders = app.add_option("--source-dir", options->source_folders,
                                        "Quote source from here; may be repeated")
                             ->type_name("DIR")
                             ->allow_extra_args(false)
                             ->needs(html);
  app.add_flag("--no-source", options->no_source, "Do not suggest --source-dir")
      ->needs(html)
      ->excludes(folders);
  const CLI::Option* status = app.add_option("--fault-status", options->fault_status,
                                             "The exit status if a kernel had a fault")
                                  ->type_name("N")
                                  ->check(CLI::Range(0, 255).description(""));
  app.add_flag("--strict", options->strict, "Give that status, or 1, for a gap in the checks too");
  return [options, html, status] {
    if (options->strict && status->count() == 0) options->fault_status = 1;
    if (html->count() != 0) {
      page::require_not_a_record(options->page, options->files);
      page::require_replaceable(options->page);
    }
    const Record record = load_all(options->files);
    if (html->count() != 0) {
      write_page(*options, record);
    } else if (!(std::cout << to_string(record) << std::endl)) {
      throw std::runtime_error("cannot write the report");
    }
    const bool has_gap = record::has_gap(record.programs);
    return has_kernel_fault(record) || (options->strict && has_gap) ? options->fault_status : 0;
  };
}

}  // namespace plainfault::cli
