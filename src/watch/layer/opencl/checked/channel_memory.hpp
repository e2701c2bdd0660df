#pragma once

#include "watch/layer/opencl/checked/driver.hpp"

namespace plainfault::bounds {

/// Where the channels of one queue live, and how they are read with no command in that queue.
class ChannelMemory {
 public:
  /// One channel. It must not outlive its ChannelMemory.
  class Block {
   public:
    [[nodiscard]] bool set_as_argument(cl_kernel kernel, cl_uint index) const;

   private:
    friend class ChannelMemory;
    std::shared_ptr<void> shared_;
    Owned<cl_mem> buffer_;
  };

  ChannelMemory(Context context, cl_device_id device);

  /// A fresh one, or null.
  [[nodiscard]] std::unique_ptr<Block> make() const;

  /// Call this once its launches have ended. Gives its bytes, or nothing if no check failed. If it
  /// cannot be read, there are too few bytes.
  [[nodiscard]] std::optional<std::vector<char>> read_if_failed(const Block& block) const;

 private:
  Context context_;
  bool is_shared_ = false;
  Owned<cl_command_queue> reader_;
};

}  // namespace plainfault::bounds
