#include "fault/launch_entry.hpp"

#include <plainfault/core/format.hpp>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string>

namespace plainfault::detail {
namespace {

constexpr std::size_t label_limit = 120;
constexpr std::size_t name_limit = 60;
constexpr auto own_dtype_follows = static_cast<DType>(UINT8_MAX);

template <class T>
void put(char*& at, T value) {
  std::memcpy(at, &value, sizeof value);
  at += sizeof value;
}

template <class T>
T take(const char*& at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  at += sizeof value;
  return value;
}

// One byte past the limit is kept, so that take_text can tell that there was more.
std::string_view clip(std::string_view text, std::size_t limit) {
  return text.substr(0, limit + 1);
}

void put_text(char*& at, std::string_view text) {
  put(at, static_cast<std::uint8_t>(text.size()));
  at = std::copy(text.begin(), text.end(), at);
}

template <std::size_t Limit>
std::string take_text(const char*& at) {
  const std::size_t size = take<std::uint8_t>(at);
  FixedText<Limit> text;
  text.append(at, size);
  at += size;
  return std::string(text.view());
}

}  // namespace

void LaunchEntry::store(std::uint64_t number, const LaunchInfo& info) noexcept {
  number_ = number;
  file_ = info.where.file;
  line_ = info.where.line;
  tensor_count_ = static_cast<std::uint32_t>(info.tensor_count);
  char* at = bytes_;
  put_text(at, clip(info.label, label_limit));

  std::uint32_t stored = 0;
  for (; stored < info.tensor_count; ++stored) {
    const TensorView& tensor = info.tensors[stored];
    const ShapeView shape = tensor.shape;
    const std::string_view name = clip(tensor.name.text(), name_limit);
    const std::string_view own = clip(Name(tensor.own_dtype.name).text(), name_limit);
    const std::size_t axes = std::min(shape.rank(), max_rank);
    const std::size_t needed = 1 + name.size() + (own.empty() ? 0 : 1 + own.size()) +
                               sizeof(DType) + sizeof(std::uint32_t) + axes * sizeof(std::int64_t);
    if (needed > static_cast<std::size_t>(std::end(bytes_) - at)) break;
    put_text(at, name);
    put(at, own.empty() ? static_cast<DType>(dtype_index(tensor.dtype)) : own_dtype_follows);
    if (!own.empty()) put_text(at, own);
    put(at, static_cast<std::uint32_t>(shape.rank()));
    for (std::size_t axis = 0; axis < axes; ++axis) put(at, shape[axis]);
  }
  stored_count_ = stored;
}

Launch LaunchEntry::load() const {
  const char* at = bytes_;
  Launch launch{number_, take_text<label_limit>(at), file_ != nullptr ? file_ : "", line_, {}};
  for (std::uint32_t i = 0; i < stored_count_; ++i) {
    const std::string name = take_text<name_limit>(at);
    const auto dtype = take<DType>(at);
    const std::string own = dtype == own_dtype_follows ? take_text<name_limit>(at) : "";
    const std::size_t rank = take<std::uint32_t>(at);
    // A shape's text reads no further than max_rank, and says how many axes are left.
    std::int64_t sizes[max_rank] = {};
    for (std::size_t axis = 0; axis < std::min(rank, max_rank); ++axis) {
      sizes[axis] = take<std::int64_t>(at);
    }
    const OwnDType own_dtype{own.empty() ? nullptr : own.c_str()};
    Value(TensorView(name, dtype, {sizes, rank}).with_own_dtype(own_dtype))
        .write(launch.tensors.emplace_back());
  }
  if (stored_count_ < tensor_count_) {
    launch.tensors.push_back("... " + std::to_string(tensor_count_ - stored_count_) + " more");
  }
  return launch;
}

}  // namespace plainfault::detail
