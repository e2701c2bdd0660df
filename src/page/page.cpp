#include "page/page.hpp"

#include <plainfault/core/format.hpp>

#include "page/page_data.hpp"
#include "record/json_file.hpp"
#include "text/counts.hpp"

namespace plainfault::page {
namespace {

constexpr unsigned char template_bytes[] = {
#include "page_template.inc"
};

/// In JSON a '<' is always inside a string. With none left, no text can end the script element.
void append_json(std::string& text, std::string_view json) {
  for (std::size_t at; (at = json.find('<')) != std::string_view::npos;
       json.remove_prefix(at + 1)) {
    text.append(json.substr(0, at)).append("\\u003c");
  }
  text += json;
}

}  // namespace

void save_page(const Record& record, const std::optional<record::Job>& job,
               const std::filesystem::path& page, Sources& sources) {
  constexpr std::string_view mark = "@DATA@";
  std::string_view rest(reinterpret_cast<const char*>(template_bytes), sizeof template_bytes);
  const PageData data = page_data(record, job, page.stem().u8string(), sources);
  std::string text;
  for (const std::string* json : {&data.record, &data.allocations}) {
    const std::size_t at = rest.find(mark);
    append_json(text.append(rest.substr(0, at)), *json);
    rest.remove_prefix(at + mark.size());
  }
  record::write_atomically(page, text.append(rest));
}

std::string what_was_written(const std::string& page, const Sources& sources) {
  std::string said;
  format_to(said, "plainfault: wrote \"{}\"", {page});
  if (sources.quoted().empty()) return said;
  format_to(said, ", with lines from {}:", {text::count_text(sources.quoted().size(), "file")});
  for (const std::string& file : sources.quoted()) format_to(said, "\n  {}", {file});
  return said;
}

}  // namespace plainfault::page
