// An input is a list of steps: a check fails, through the kernels' own code, or a wild kernel
// overwrites some bytes and may happen to leave the checksums right. Until one does, what the host
// reads must be exactly what failed.
#include <plainfault/kernel.h>
#include <plainfault/kernel/placeholders.h>
#include <plainfault/core/format.hpp>
#include <plainfault/fault/channel.hpp>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "fault/words.hpp"
#include "fuzz/target.hpp"

namespace plainfault::fuzz {
namespace {

class Run {
 public:
  explicit Run(std::string_view input) : input_(input) {
    channel::init(words_.data(), channel::size,
                  number(1) % 2 == 0 ? channel::Order::in_order : channel::Order::any_order);
    while (!input_.empty()) {
      const std::uint64_t step = number(1) % 8;
      if (step == 0 || sites_.empty()) {
        add_site();
      } else if (step < 5) {
        fail(step == 4 ? number(1) % 80 : 1);
      } else {
        scribble(step);
      }
    }
  }

  void check() const {
    const FaultReport report = channel::decode(words_.data(), channel::size);
    hold(report.ok() != channel::failed(words_.data(), channel::summary_size),
         "there is a report just when the summary says so");
    const std::string text = to_string(report);
    hold_printable(text, U"\n");
    for (const Fault& fault : report.faults) hold_printable(fault.message);
    if (scribbled_) return;

    hold(report.damage == nullptr, "an unharmed channel is not called damaged", text);
    hold(report.faults.size() == std::min<std::size_t>(expected_.size(), PF_RECORDS),
         "each site and tag is one fault, while there is room", text);
    std::uint64_t counted = report.dropped;
    for (const Fault& fault : report.faults) {
      const Expected& expected = expected_.at({fault.tag, fault.line});
      hold(fault.count == expected.count, "the count is right", text);
      const std::optional<std::string>& message = expected.messages.at(fault.thread[0]);
      hold(fault.cut || !message || fault.message == *message,
           "the values are those of the thread shown", text);
      hold(!fault.thread_is_first || fault.thread[0] == expected.messages.begin()->first,
           "the thread that is called first is the lowest", text);
      counted += fault.count;
    }
    hold(counted == failures_ || !report.dropped_is_exact, "no failure is lost", text);
  }

 private:
  struct Site {
    std::string function, format, text;
  };

  struct Expected {
    std::uint64_t count = 0;
    std::map<std::uint64_t, std::optional<std::string>> messages;  ///< By thread.
  };

  std::string_view bytes(std::size_t count) {
    const std::string_view taken = input_.substr(0, count);
    input_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t number(std::size_t size) {
    std::uint64_t value = 0;
    bytes(size).copy(reinterpret_cast<char*>(&value), size);
    return value;
  }

  /// Usually small, so that tags and threads meet.
  std::uint64_t id(std::size_t size) {
    const std::uint64_t first = number(1);
    return first < 0xF0 ? first : number(size);
  }

  std::string text() { return std::string(take_until(input_, {"\0", 1})); }

  /// A site's line is its index.
  void add_site() {
    Site site{text(), text(), std::to_string(sites_.size()) + ".0\037"};
    std::string file = text();
    std::replace(file.begin(), file.end(), '\037', '/');
    site.text += file + '\037' + site.format;
    sites_.push_back(std::move(site));
  }

  void fail(std::uint64_t launches) {
    const auto line = static_cast<std::uint32_t>(number(1) % sites_.size());
    const auto tag = static_cast<std::uint32_t>(id(4));
    const std::uint64_t thread = id(8);
    const std::string_view values = input_;
    for (std::uint32_t later = 0; later < launches; ++later) {
      input_ = values;
      const Site& site = sites_[line];
      Expected& expected = expected_[{tag + later, line}];
      expected.messages.emplace(thread, report({words_.data(), tag + later, thread}, site));
      ++expected.count;
      ++failures_;
    }
  }

  /// Does what PF_REPORT does, and gives the message that should come of it. There is none if
  /// values that the format has no place for may not have fitted, since the host cannot know of
  /// them.
  std::optional<std::string> report(Channel faults, const Site& site) {
    const detail::pf_site place = {site.text.c_str(), site.function.c_str(), true};
    // A fuzzer can find the pairs that share a key, which chance does once in 2^32.
    const std::pair owner(faults.tag, place.text);
    scribbled_ |= owners_.emplace(detail::pf_key(faults.tag, place), owner).first->second != owner;
    std::uint32_t at = detail::pf_claim(faults, place);
    const bool stores = at != PF_DETAIL_NO_SLOT;
    std::vector<std::string> shown;
    const auto put = [&](const auto& value) {
      if (stores) at = detail::pf_put(faults, at, value);
      Value(value).write(shown.emplace_back());
    };
    for (std::uint64_t left = number(1) % (PF_MAX_VALUES + 1); left != 0; --left) {
      const std::uint64_t type = number(1) % 8;
      if (type == PF_TYPE_STRING) {
        put(text().c_str());
      } else if (type == PF_TYPE_SHAPE) {
        std::array<std::int64_t, 12> sizes{};
        const std::size_t rank = number(1) % sizes.size();
        std::generate_n(sizes.begin(), rank, [&] { return static_cast<std::int64_t>(id(8)); });
        put(ShapeView(sizes.data(), rank));
      } else if (type == PF_TYPE_FLOAT32) {
        put(detail::pf_bits_float(static_cast<std::uint32_t>(number(4))));
      } else if (type == PF_TYPE_FLOAT64) {
        put(detail::pf_bit_cast<double>(number(8)));
      } else if (type == PF_TYPE_BOOL) {
        put(number(1) % 2 == 1);
      } else if (type == PF_TYPE_SIGNED) {
        put(static_cast<std::int64_t>(id(8)));
      } else {
        put(id(8));
      }
    }
    if (stores) detail::pf_finish(faults, place, at);
    if (detail::pf_room(at) == 0 &&
        detail::count_placeholders(site.format.c_str()) < static_cast<int>(shown.size())) {
      return std::nullopt;
    }
    std::string format;
    write_escaped(format, site.format);
    std::string message;
    const std::vector<Value> values(shown.begin(), shown.end());
    format_to(message, format, values.data(), values.size());
    return message;
  }

  /// Step 5 hits the summary, 6 a used record, and 7 that and then mends its checksum.
  void scribble(std::uint64_t step) {
    scribbled_ = true;
    std::vector<std::size_t> used;
    for (std::size_t record = 0; record < PF_RECORDS; ++record) {
      if (words_[PF_HEADS + record * PF_HEAD_WORDS] != 0) used.push_back(record);
    }
    const std::size_t record = used.empty() ? 0 : used[number(1) % used.size()];
    const bool in_text = number(1) % 2 == 0;
    const std::size_t size = step == 5 ? PF_BODIES
                             : in_text ? PF_TEXT_WORDS
                                       : PF_SLOTS * PF_SLOT_WORDS;
    const std::size_t start = step == 5 ? 0 : (in_text ? PF_TEXTS : PF_BODIES) + record * size;
    const std::size_t offset = number(2) % (4 * size);
    bytes(number(1)).copy(reinterpret_cast<char*>(&words_[start]) + offset, 4 * size - offset);
    if (step != 7) return;
    for (std::uint32_t i = 0; i < PF_SLOTS; ++i) {
      const auto slot = static_cast<std::uint32_t>(record * PF_SLOTS + i);
      std::uint32_t& sum = words_[PF_BODIES + slot * PF_SLOT_WORDS + PF_SLOT_END];
      if (sum != 0) sum = detail::checksum(detail::Words(words_.data()), slot);
    }
  }

  std::string_view input_;
  std::vector<std::uint32_t> words_ = std::vector<std::uint32_t>(PF_CHANNEL_WORDS);
  std::deque<Site> sites_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Expected> expected_;   ///< By tag and line.
  std::map<std::uint32_t, std::pair<std::uint32_t, const char*>> owners_;  ///< By key.
  std::uint64_t failures_ = 0;
  bool scribbled_ = false;
};

}  // namespace

void try_input(std::string_view input) { Run(input).check(); }

}  // namespace plainfault::fuzz
