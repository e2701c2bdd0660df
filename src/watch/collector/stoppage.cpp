#include "watch/collector/stoppage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "watch/collector/caller.hpp"
#include "watch/collector/signature.hpp"

namespace plainfault::watch {
namespace {

using Argument = Stoppage::Argument;

template <class Value>
Value value_in(std::string_view bytes) {
  Value value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

bool is_pointer(std::string_view type) {
  const std::size_t star = type.rfind('*');
  return star != type.npos && type.find_first_of(">)", star) == type.npos;
}

/// Empty if the type is no built-in number.
std::string number_text(std::string_view type, std::string_view bytes) {
  const auto bits = value_in<std::uint64_t>(bytes);
  const auto spare = static_cast<int>(64 - 8 * std::clamp<std::size_t>(bytes.size(), 1, 8));
  if (type == "float") return fmt::format("{}", value_in<float>(bytes));
  if (type == "double") return fmt::format("{}", value_in<double>(bytes));
  if (type == "bool") return bits != 0 ? "true" : "false";
  if (type.rfind("unsigned ", 0) == 0) return fmt::format("{}", bits);
  for (const char* integer : {"int", "long", "long long", "short", "char", "signed char"}) {
    if (type == integer)
      return fmt::format("{}", static_cast<std::int64_t>(bits << spare) >> spare);
  }
  return {};
}

/// A float or an address has high bits set, and a count does not.
std::string untyped_text(std::string_view bytes) {
  const auto bits = value_in<std::uint64_t>(bytes);
  const std::string as_signed = number_text("long", bytes);
  return as_signed.size() <= (bytes.size() == 8 ? 11 : 8) ? as_signed : fmt::format("{:#x}", bits);
}

class Describer {
 public:
  explicit Describer(const Witness& witness) : witness_(witness) {}

  [[nodiscard]] std::optional<Frame> frame_of(journal::StackId stack) const {
    return frame_to_name(witness_.code, witness_.addresses.places(stack));
  }

  Stoppage::Work work_of(const journal::Unfinished& event, bool with_whole_stack) {
    constexpr const char* kinds[] = {"launch", "submission", "call"};
    const Signature signature(event.name);
    Stoppage::Work work;
    work.kind = kinds[static_cast<std::size_t>(event.kind) % std::size(kinds)];
    work.name = signature.name;
    work.signature = signature.whole;
    work.number = event.number;
    work.queue = event.queue;
    work.labels = event.labels;
    work.global_size = event.global;
    work.local_size = event.local;
    work.shared_bytes = event.shared_bytes;
    work.in_graph = event.in_graph != 0;
    work.replayed_from = frame_of(event.replayed);
    work.stack = frames_of_launch(witness_.code, witness_.addresses.places(event.stack),
                                  signature.name, with_whole_stack);
    const bool is_typed = signature.types.size() == event.arguments.size();
    for (std::uint32_t index = 0; index < event.arguments.size(); ++index) {
      Argument argument;
      argument.number = index + 1;
      if (is_typed) argument.type = signature.types[index];
      add_argument(std::move(argument), event.arguments[index], event, work.arguments);
    }
    return work;
  }

 private:
  /// Gives false if the address is in nothing that is known.
  bool locate(Argument& argument, std::uint64_t address, const journal::Unfinished& event) {
    constexpr std::uint64_t lowest = 1 << 16;
    argument.value = fmt::format("{:#x}", address);
    const AddressBook::Entry* entry =
        address >= lowest && address >> 57 == 0
            ? witness_.book.find(address, event.position, event.in_graph != 0)
            : nullptr;
    if (entry == nullptr) return false;
    const bool is_freed = entry->freed_at <= event.position;
    argument.state = entry->is_pool ? "cached" : "live";
    if (is_freed) argument.state = "freed";
    argument.label = entry->label;
    argument.offset = address - entry->start;
    argument.bytes = entry->bytes;
    argument.allocated_from = frame_of(entry->allocated);
    if (is_freed) argument.freed_from = frame_of(entry->freed);
    return true;
  }

  void add_argument(Argument argument, std::string_view bytes, const journal::Unfinished& event,
                    std::vector<Argument>& all) {
    constexpr std::size_t word = sizeof(std::uint64_t);
    const bool is_untyped = argument.type.empty();
    const std::string number = is_pointer(argument.type) ? "" : number_text(argument.type, bytes);
    if (!number.empty()) {
      argument.value = number;
    } else if (bytes.size() == word && (is_untyped || is_pointer(argument.type))) {
      const auto address = value_in<std::uint64_t>(bytes);
      if (!locate(argument, address, event)) {
        if (is_untyped) argument.value = untyped_text(bytes);
        if (!is_untyped) argument.state = "unknown";
        if (address == 0) argument.state = is_untyped ? "zero" : "null";
      }
    } else if (bytes.size() < word && is_untyped) {
      argument.value = untyped_text(bytes);
    } else {
      for (std::size_t at = 0; at + word <= bytes.size() && lookups_ != 0; at += word) {
        Argument inner = argument;
        inner.byte = at;
        --lookups_;
        if (locate(inner, value_in<std::uint64_t>(bytes.substr(at)), event))
          all.push_back(std::move(inner));
      }
      return;
    }
    all.push_back(std::move(argument));
  }

  const Witness& witness_;
  std::size_t lookups_ =
      1 << 16;  ///< That are left for the words of structs, which a graph has many of.
};

}  // namespace

RecordedFault describe(const journal::Stopped& event, ListView<journal::Unfinished> work,
                       const Witness& witness) {
  constexpr const char* causes[] = {"kernel", "device", "wait"};
  Describer describer(witness);
  RecordedFault fault;
  Stoppage& stoppage = fault.stoppage.emplace();
  stoppage.cause = causes[static_cast<std::size_t>(event.cause) % std::size(causes)];
  stoppage.api = event.api;
  stoppage.what = event.what;
  stoppage.call = event.status.call;
  stoppage.error = event.status.name;
  stoppage.code = event.status.code;
  stoppage.called_from = describer.frame_of(event.stack);
  stoppage.seconds = static_cast<double>(event.milliseconds) / 1000;
  stoppage.has_unlisted = event.has_unlisted != 0;
  for (const journal::Unfinished& each : work)
    stoppage.work.push_back(describer.work_of(each, work.size() == 1));

  const bool is_wait = stoppage.cause == "wait";
  fault.kind = is_wait ? "hang" : "device";
  std::optional<Frame> place = stoppage.called_from;
  if (work.size() == 1 && !stoppage.has_unlisted) {
    if (stoppage.work[0].kind == "launch") fault.kernel = stoppage.work[0].name;
    if (!stoppage.work[0].stack.empty()) place = stoppage.work[0].stack[0];
  }
  if (place && !place->file.empty()) {
    fault.file = place->file;
    fault.function = place->function;
    fault.line = place->line;
  }
  word_stoppage(fault);
  if (!is_wait)
    fault.device = DeviceFailure{fault.message, stoppage.code, event.api == "OpenCL", {}};
  return fault;
}

}  // namespace plainfault::watch
