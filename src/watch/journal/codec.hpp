// Events as bytes. Each is a Header and then its fields.
#pragma once

#include <cstring>
#include <stdexcept>
#include <type_traits>

#include "watch/journal/events.hpp"

namespace plainfault::journal {

struct Header {
  std::uint32_t size;  ///< Of the fields.
  std::uint32_t kind;  ///< The index in Event.
  std::int64_t nanoseconds;
};

template <class Kind, std::uint32_t Index = 0>
constexpr std::uint32_t kind_of() {
  if constexpr (std::is_same_v<Kind, std::variant_alternative_t<Index, Event>>) {
    return Index;
  } else {
    return kind_of<Kind, Index + 1>();
  }
}

template <class T>
inline constexpr bool is_plain = std::is_integral_v<T> || std::is_enum_v<T> ||
                                 std::is_same_v<T, Id> || std::is_same_v<T, MemoryLimits>;

/// Gives the bytes of each field to `put(const void*, size_t)`.
template <class Put>
class Encoder {
 public:
  explicit Encoder(Put put) : put_(put) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (write(fields), ...);
  }

 private:
  template <class T>
  void write(T& value) {
    if constexpr (is_plain<T>) {
      put_(&value, sizeof value);
    } else {
      value.fields(*this);
    }
  }
  void write(std::string& text) {
    write_size(text.size());
    put_(text.data(), text.size());
  }
  void write(std::optional<std::uint64_t>& value) {
    write_size(value ? 1 : 0);
    if (value) write(*value);
  }
  template <class T>
  void write(std::vector<T>& items) {
    write_size(items.size());
    for (T& item : items) write(item);
  }
  void write_size(std::size_t size) {
    auto narrow = static_cast<std::uint32_t>(size);
    write(narrow);
  }

  Put put_;
};

/// The journal is in the program's own memory, where a wild write may have reached it.
struct Damaged : std::runtime_error {
  Damaged() : std::runtime_error("it overwrote its journal") {}
};

/// Reads fields, and throws Damaged rather than read past the end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] bool done() const { return bytes_.empty(); }

  /// Reads the next event, and gives its time.
  std::int64_t next(Event& event) {
    Header header;
    copy(&header, sizeof header);
    Decoder fields(take(header.size));
    fields.read_kind(header.kind, event);
    if (!fields.done()) throw Damaged();
    return header.nanoseconds;
  }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (read(fields), ...);
  }

 private:
  template <std::size_t Index = 0>
  void read_kind(std::uint32_t kind, Event& event) {
    if constexpr (Index == std::variant_size_v<Event>) {
      throw Damaged();
    } else if (kind == Index) {
      read(event.emplace<Index>());
    } else {
      read_kind<Index + 1>(kind, event);
    }
  }

  template <class T>
  void read(T& value) {
    if constexpr (is_plain<T>) {
      copy(&value, sizeof value);
    } else {
      value.fields(*this);
    }
  }
  void read(std::string& text) { text = take(read_size(bytes_.size())); }
  void read(std::optional<std::uint64_t>& value) {
    if (read_size(1) != 0) read(value.emplace());
  }
  template <class T>
  void read(std::vector<T>& items) {
    for (auto left = read_size(bytes_.size()); left != 0; --left) read(items.emplace_back());
  }
  std::uint32_t read_size(std::size_t most) {
    std::uint32_t size;
    read(size);
    if (size > most) throw Damaged();
    return size;
  }

  void copy(void* to, std::size_t size) { std::memcpy(to, take(size).data(), size); }
  std::string_view take(std::size_t size) {
    if (size > bytes_.size()) throw Damaged();
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

  std::string_view bytes_;
};

}  // namespace plainfault::journal
