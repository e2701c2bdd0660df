#pragma once

#include <plainfault/memory/diagnosis.hpp>
#include <plainfault/memory/stack.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace plainfault {

struct Amount {
  std::uint64_t bytes = 0;
  std::uint64_t count = 0;
};

/// What the message of a failed allocation or a bad free says, as fields. What does not apply is
/// empty. Each list has the largest few, as the message does.
struct MemoryEvidence {
  /// A tensor, a buffer, or the live allocations of one site.
  struct Item {
    std::string label;
    DType dtype = DType::unknown;
    std::optional<std::vector<std::int64_t>> shape;
    std::uint64_t bytes = 0;
    std::uint64_t count = 1;
    std::string file;
    std::uint32_t line = 0;
    std::string scope;
    std::string caller;  ///< From its stack, such as "forward (model.cpp:12)".
    Growth growth;
    std::string own_dtype{};  ///< The runtime's own name for the dtype.
  };

  /// A tensor that is live at the plan's peak.
  struct Planned : Item {
    std::uint64_t offset = 0;
    std::uint64_t first_step = 0;
    std::uint64_t last_step = 0;
  };

  /// A buffer that had not been used before, and the work that used it first.
  struct NewBuffer : Item {
    std::string action;
    std::string work;  ///< Its label.
    std::string work_file;
    std::uint32_t work_line = 0;
  };

  /// The request would be met with `name` at most `most`.
  struct Fit {
    std::string name;  ///< Such as "axis 0", "N", "n_ctx", "width" or "bytes".
    std::uint64_t most = 0;
  };

  /// A limit that the request passes, besides that of the verdict.
  struct Passed {
    std::string name;  ///< A member of MemoryLimits, such as "max_slices".
    std::uint64_t limit = 0;
    std::uint64_t shortfall = 0;
  };

  /// The request; or the work that failed late, with its new buffers' bytes and count; or the
  /// allocation that was wrongly freed.
  Item subject;
  std::vector<Frame> stack;  ///< Of the call that failed.
  std::string scope;         ///< Of that call.
  std::uint64_t handle = 0;  ///< Of a bad free.

  std::uint64_t limit = 0;      ///< As in Diagnosis.
  std::uint64_t shortfall = 0;  ///< As in Diagnosis.
  std::uint64_t injected = 0;   ///< The argument of fail_allocation(), if that is the cause.
  std::vector<Fit> fits;
  std::string driver_call;
  std::string driver_name;
  std::int64_t driver_code = 0;

  std::vector<std::uint64_t> texture;  ///< Its width, its height, and its depth or slices.
  std::string operation;
  std::vector<Item> operands;
  std::optional<PlanPeak> plan;
  std::uint64_t plan_tensors = 0;  ///< In the whole plan.
  std::vector<Planned> planned;
  std::string action;  ///< Of the work that failed late.
  std::vector<NewBuffer> new_buffers;

  std::string pretending;
  std::uint64_t total_bytes = 0;
  std::uint64_t budget_bytes = 0;
  std::optional<std::uint64_t> device_free;
  std::uint64_t elsewhere_bytes = 0;  ///< Of the device, neither free nor accounted for.
  Amount held;                        ///< From the device, whole segments included.
  Amount live;
  std::vector<Item> holders;
  std::optional<Item> growing;

  std::uint64_t pool_free_bytes = 0;
  std::uint64_t pool_empty_bytes = 0;
  std::uint64_t largest_hole = 0;
  std::uint64_t segment_bytes = 0;  ///< Of the segment that `pins` keep.
  std::vector<Item> pins;

  std::vector<Passed> also_passed;
  bool fits_together = false;  ///< Whether all of `fits` must hold, and not just one.
};

}  // namespace plainfault
