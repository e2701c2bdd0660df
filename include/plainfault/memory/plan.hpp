#pragma once

#include <plainfault/export.h>
#include <plainfault/core/tensor.hpp>
#include <plainfault/memory/list_view.hpp>

#include <cstdint>
#include <optional>

namespace plainfault {

/// A tensor that a memory planner has placed in one large buffer.
struct PlannedTensor {
  TensorView tensor;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t first_step = 0;  ///< It is live from this step,
  std::uint64_t last_step = 0;   ///< up to and including this one.
};

using Plan = ListView<PlannedTensor>;

struct PlanPeak {
  std::uint64_t step = 0;     ///< The first step at which most bytes are live.
  std::uint64_t bytes = 0;    ///< Bytes that several tensors share, as views do, count once.
  std::uint64_t tensors = 0;  ///< How many are live at that step.
  std::uint64_t extent = 0;   ///< The size of buffer that the offsets need.
};

/// Takes O(n log n) time. Gives nothing if the host has too little memory to work it out.
[[nodiscard]] PLAINFAULT_API std::optional<PlanPeak> plan_peak(Plan plan) noexcept;

}  // namespace plainfault
