// Makes JSON of the structures that fields.hpp describes.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "record/fields.hpp"

namespace plainfault::record {

/// Text that is empty and values that are absent give null, and are left out of their object.
template <class T>
nlohmann::ordered_json encode(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (value.empty()) return nullptr;
    return value;
  } else if constexpr (std::is_same_v<T, DType>) {
    return encode(std::string(value == DType::unknown ? "" : dtype_name(value)));
  } else if constexpr (std::is_same_v<T, FaultValue>) {
    // JSON has no numbers for these.
    if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real)) {
      return std::isnan(*real) ? "nan" : *real > 0 ? "inf" : "-inf";
    }
    return std::visit([](const auto& held) { return nlohmann::ordered_json(held); }, value);
  } else if constexpr (is_a<T, std::optional>) {
    if (!value) return nullptr;
    return encode(*value);
  } else if constexpr (is_a<T, std::vector>) {
    auto list = nlohmann::ordered_json::array();
    for (const auto& item : value) {
      auto encoded = encode(item);
      list.push_back(encoded.is_null() ? nlohmann::ordered_json("") : std::move(encoded));
    }
    return list;
  } else {
    auto object = nlohmann::ordered_json::object();
    const auto add = [&](const char* name, const auto& member) {
      auto encoded = encode(member);
      if (!encoded.is_null()) object[name] = std::move(encoded);
    };
    fields(add, const_cast<T&>(value));
    return object;
  }
}

}  // namespace plainfault::record
