// An input is a record, which is loaded, worded, made a page, saved and loaded again.
#include <plainfault/record/record.hpp>

#include "fuzz/scratch_file.hpp"
#include "page/page.hpp"

namespace plainfault::fuzz {
namespace {

/// Gives the cause if it is refused.
std::string load(std::string_view bytes, Record& record) {
  try {
    record = load_record(ScratchFile(bytes).path());
    return "";
  } catch (const FileError& error) {
    const std::string message = error.what();
    hold_printable(message);
    return message.substr(message.find("\": ") + 3);
  }
}

std::string saved(const Record& record) {
  const ScratchFile file;
  save_record(record, file.path());
  return file.contents();
}

std::size_t angle_brackets_in_page(const Record& record) {
  const ScratchFile file;
  page::Sources none;
  page::save_page(record, record::job_of(record, true), file.path(), none);
  const std::string page = file.contents();
  std::size_t count = 0;
  for (std::size_t at = 0; (at = page.find('<', at)) != std::string::npos; ++at) ++count;
  return count;
}

}  // namespace

void try_input(std::string_view input) {
  Record record;
  if (!load(input, record).empty()) return;
  const std::string text = to_string(record);
  hold_printable(text, U"\n");

  static const std::size_t in_template = angle_brackets_in_page({});
  hold(angle_brackets_in_page(record) == in_template, "a record adds no markup to its page");

  const std::string first = saved(record);
  Record again;
  hold(load(first, again).empty(), "what was saved can be loaded", first);
  hold(to_string(again) == text && saved(again) == first, "saving loses nothing", first);

  const std::string_view cut(first.data(), 1 + input.size() * 31 % (first.size() - 2));
  hold(load(cut, again) == "it is cut short", "a truncated record is called so", cut);

  again.merge(record, "other");
  hold(load(saved(again), again).empty(), "merged records can be loaded", first);
}

}  // namespace plainfault::fuzz
