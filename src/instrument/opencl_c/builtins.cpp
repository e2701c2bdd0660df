#include "instrument/opencl_c/builtins.hpp"

#include <charconv>
#include <map>

namespace plainfault::rewriter {
namespace {

bool skip(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// What follows "vload" or "vstore": [a][_half][n][_rounding].
void read_width(std::string_view suffix, Node& call) {
  const bool aligned = skip(suffix, "a");
  skip(suffix, "_half");
  call.value = 1;
  std::from_chars(suffix.data(), suffix.data() + suffix.size(), call.value);
  call.extent = aligned && call.value == 3 ? 4 : static_cast<Index>(call.value);
}

}  // namespace

void identify_builtin(std::string_view name, Node& call) {
  static const std::map<std::string_view, Op> known{
      {"get_global_id", Op::global_id},
      {"get_local_id", Op::local_id},
      {"get_group_id", Op::group_id},
      {"get_global_size", Op::global_size},
      {"get_local_size", Op::local_size},
      {"get_num_groups", Op::group_count},
      {"get_global_offset", Op::global_offset},
      {"min", Op::min},
      {"max", Op::max},
      {"clamp", Op::clamp},
      {"mul24", Op::mul24},
      {"mad24", Op::mad24},
      {"fract", Op::second_result},
      {"frexp", Op::second_result},
      {"lgamma_r", Op::second_result},
      {"modf", Op::second_result},
      {"remquo", Op::second_result},
      {"sincos", Op::second_result},
      {"async_work_group_copy", Op::copy},
      {"async_work_group_strided_copy", Op::strided_copy},
      {"to_global", Op::same_pointer},
      {"to_local", Op::same_pointer},
      {"to_private", Op::same_pointer},
      {"get_fence", Op::harmless},
      {"prefetch", Op::harmless},
      {"printf", Op::harmless},
      {"wait_group_events", Op::harmless},
      {"atomic_work_item_fence", Op::harmless},
  };
  if (const auto found = known.find(name); found != known.end()) {
    call.op = found->second;
  } else if (skip(name, "vload")) {
    call.op = Op::vector_load;
    read_width(name, call);
  } else if (skip(name, "vstore")) {
    call.op = Op::vector_store;
    read_width(name, call);
  } else if (skip(name, "atomic_") || skip(name, "atom_")) {
    call.op = skip(name, "load")               ? Op::atomic_read
              : skip(name, "compare_exchange") ? Op::atomic_exchange_if
                                               : Op::atomic_write;
  }
}

}  // namespace plainfault::rewriter
