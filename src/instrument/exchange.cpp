#include "instrument/exchange.hpp"

#include <nlohmann/json.hpp>

#include <cstring>

#include "text/file.hpp"

namespace plainfault::rewriter {
namespace {

using nlohmann::json;

// As a string, which MessagePack stores without looking at it.
template <class Plain>
std::string bytes_of(const std::vector<Plain>& values) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Plain)};
}

template <class Plain>
void fill(std::vector<Plain>& values, const json& field) {
  const auto& bytes = field.get_ref<const std::string&>();
  values.resize(bytes.size() / sizeof(Plain));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(Plain));
}

std::string checksum(std::string_view bytes) {
  return bytes_of(std::vector<std::uint64_t>{std::hash<std::string_view>{}(bytes)});
}

std::string seal(const json& value) {
  std::string bytes;
  json::to_msgpack(value, bytes);
  return checksum(bytes) + bytes;
}

template <class Value>
std::optional<Value> unseal(std::string_view bytes) {
  constexpr std::size_t head = sizeof(std::uint64_t);
  if (bytes.size() < head || bytes.substr(0, head) != checksum(bytes.substr(head))) return {};
  try {
    return json::from_msgpack(bytes.begin() + head, bytes.end()).get<Value>();
  } catch (const json::exception&) {
    return {};
  }
}

}  // namespace

void to_json(json& to, const Tree& tree) {
  to = {bytes_of(tree.nodes), bytes_of(tree.links), bytes_of(tree.variables),
        bytes_of(tree.functions)};
}

void from_json(const json& from, Tree& tree) {
  fill(tree.nodes, from.at(0));
  fill(tree.links, from.at(1));
  fill(tree.variables, from.at(2));
  fill(tree.functions, from.at(3));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RewriteRequest, source, options, device, version, address_bits,
                                   macros)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Line, file, number, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessSite, line, function, writes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Object, name, element_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, name, function, objects)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rewritten, refusal, consulted, files, source, options, gaps,
                                   reordering, kept_objects, kernels, sites, objects, tree)

std::string encode(const RewriteRequest& request) { return seal(request); }
std::string encode(const Rewritten& rewritten) { return seal(rewritten); }
std::optional<RewriteRequest> decode_request(std::string_view bytes) {
  return unseal<RewriteRequest>(bytes);
}
std::optional<Rewritten> decode_rewritten(std::string_view bytes) {
  return unseal<Rewritten>(bytes);
}

std::optional<std::string> read_file(const std::string& path) {
  constexpr std::uint64_t max_mib = 1024;
  return text::BoundedFile(path, max_mib).rest();
}

std::uint64_t fingerprint(const std::string& path) {
  const auto content = read_file(path);
  return content ? std::hash<std::string>{}(*content) | 1U : 0;
}

}  // namespace plainfault::rewriter
