// Where a JSON value goes: any of the structures that fields.hpp describes, with its type erased.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>
#include <variant>

#include "record/fields.hpp"
#include "record/list_limits.hpp"

namespace plainfault::record {

using Scalar = std::variant<bool, std::int64_t, std::uint64_t, double, std::string_view>;

struct TargetType;

/// With no type, the value is not wanted.
struct Target {
  void* value = nullptr;
  const TargetType* type = nullptr;
};

/// A type that can be a scalar has `take`. An object has `clear` and `field`, and a list has
/// `clear` and `append`.
struct TargetType {
  const char* expected;
  bool (*take)(void* value, const Scalar& given) = nullptr;
  void (*clear)(void* value) = nullptr;
  Target (*field)(void* value, std::string_view name) = nullptr;
  Target (*append)(void* value) = nullptr;
  const ListLimit* limit = nullptr;
};

template <class T>
Target target_of(T& value);

/// A float counts if it is whole and exact, since other languages write 4096.0 or 2e9.
template <class Int>
bool take_integer(Int& value, const Scalar& given) {
  if (const auto* real = std::get_if<double>(&given)) {
    return std::abs(*real) < 0x1p53 && std::trunc(*real) == *real &&
           take_integer(value, static_cast<std::int64_t>(*real));
  }
  if (const auto* whole = std::get_if<std::int64_t>(&given)) {
    if (*whole >= 0) return take_integer(value, static_cast<std::uint64_t>(*whole));
    value = static_cast<Int>(*whole);
    return std::is_signed_v<Int>;
  }
  const auto* natural = std::get_if<std::uint64_t>(&given);
  if (natural == nullptr || *natural > std::uint64_t{std::numeric_limits<Int>::max()}) return false;
  value = static_cast<Int>(*natural);
  return true;
}

template <class T>
bool take_scalar(T& value, const Scalar& given) {
  if constexpr (std::is_same_v<T, bool>) {
    if (const auto* truth = std::get_if<bool>(&given)) value = *truth;
    return std::holds_alternative<bool>(given);
  } else if constexpr (std::is_integral_v<T>) {
    return take_integer(value, given);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (const auto* real = std::get_if<double>(&given)) value = *real;
    if (const auto* whole = std::get_if<std::int64_t>(&given)) value = static_cast<T>(*whole);
    if (const auto* natural = std::get_if<std::uint64_t>(&given)) value = static_cast<T>(*natural);
    return !std::holds_alternative<bool>(given) && !std::holds_alternative<std::string_view>(given);
  } else {
    const auto* text = std::get_if<std::string_view>(&given);
    if (text == nullptr) return false;
    if constexpr (std::is_same_v<T, DType>) {
      value = dtype_from_name(*text);
    } else {
      value = *text;
    }
    return true;
  }
}

/// The value at `place`. An optional is given one if it has none.
template <class T>
auto& held(void* place) {
  T& value = *static_cast<T*>(place);
  if constexpr (is_a<T, std::optional>) {
    return value ? *value : *(value = typename T::value_type{});
  } else {
    return value;
  }
}

template <class T>
constexpr const char* scalar_name() {
  if (std::is_same_v<T, bool>) return "true or false";
  if (std::is_same_v<T, std::uint32_t>) return "a whole number from 0 to 4294967295";
  if (std::is_unsigned_v<T>) return "a whole number that is not negative";
  if (std::is_integral_v<T>) return "a whole number";
  return std::is_floating_point_v<T> ? "a number" : "text";
}

template <class T>
TargetType target_type() {
  using Held = std::remove_reference_t<decltype(held<T>(nullptr))>;
  TargetType type{scalar_name<Held>()};
  if constexpr (is_scalar<Held>) {
    type.take = [](void* value, const Scalar& given) { return take_scalar(held<T>(value), given); };
  } else if constexpr (is_a<Held, std::vector>) {
    type.expected = "a list";
    type.append = [](void* value) { return target_of(held<T>(value).emplace_back()); };
    type.limit = &list_limit<typename Held::value_type>;
  } else {
    type.expected = "an object";
    type.field = [](void* value, std::string_view wanted) {
      Target found;
      const auto offer = [&](std::string_view name, auto& member) {
        if (name == wanted) found = target_of(member);
      };
      fields(offer, held<T>(value));
      return found;
    };
  }
  if constexpr (!is_scalar<Held>) type.clear = [](void* value) { held<T>(value) = Held(); };
  return type;
}

template <>
inline TargetType target_type<FaultValue>() {
  using Sizes = std::vector<std::int64_t>;
  TargetType type{"a number, true, false, text or a list"};
  type.take = [](void* place, const Scalar& given) {
    FaultValue& value = held<FaultValue>(place);
    std::visit(
        [&](auto scalar) {
          using Given = decltype(scalar);
          value.emplace<std::conditional_t<std::is_class_v<Given>, std::string, Given>>(scalar);
        },
        given);
    const auto* natural = std::get_if<std::uint64_t>(&given);
    if (natural != nullptr && *natural <= INT64_MAX) value = static_cast<std::int64_t>(*natural);
    return true;
  };
  type.clear = [](void* place) { held<FaultValue>(place) = Sizes(); };
  type.append = [](void* place) {
    return target_of(std::get<Sizes>(held<FaultValue>(place)).emplace_back());
  };
  type.limit = &list_limit<std::int64_t>;
  return type;
}

template <class T>
Target target_of(T& value) {
  static const TargetType type = target_type<T>();
  return {&value, &type};
}

}  // namespace plainfault::record
