#pragma once

#include <CL/cl.h>

#include <string>
#include <vector>

namespace plainfault::layers::opencl {

/// The answer of a clGet...Info function, or an empty one if it fails.
template <class Value, class Get, class... Subject>
Value ask(Get get, Subject... subject) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  get(subject..., sizeof(Value), &value, nullptr);
  return value;
}

template <class Item, class Get, class... Subject>
std::vector<Item> ask_list(Get get, Subject... subject) {
  std::size_t bytes = 0;
  if (get(subject..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  std::vector<Item> items(bytes / sizeof(Item));
  if (get(subject..., bytes, items.data(), nullptr) != CL_SUCCESS) return {};
  return items;
}

template <class Get, class... Subject>
std::string ask_text(Get get, Subject... subject) {
  std::vector<char> letters = ask_list<char>(get, subject...);
  letters.push_back('\0');
  return letters.data();
}

}  // namespace plainfault::layers::opencl
