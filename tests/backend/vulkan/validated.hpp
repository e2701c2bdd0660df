#pragma once

#include <plainfault/vulkan.hpp>

#include <string>
#include <vector>

namespace plainfault::vulkan::test {

/// A context under the Khronos validation layer, with synchronization validation. Whatever the
/// layer complains of fails the running test.
class Validated {
 public:
  explicit Validated(const VkPhysicalDeviceFeatures& features = {});

  /// False if PLAINFAULT_NO_VALIDATION is set, for a machine without the layer. Otherwise its
  /// absence fails every test.
  [[nodiscard]] static bool has_layer();

  [[nodiscard]] const Queue& queue() const { return context_->queue(); }
  [[nodiscard]] VkInstance instance() const { return context_->instance(); }

  /// Gives the ids of the complaints so far, which then fail no test.
  std::vector<std::string> take_complaints();

  ~Validated();

 private:
  struct Complaint {
    std::string id, text;
  };

  std::mutex mutex_;
  std::vector<Complaint> complaints_;
  std::unique_ptr<Context> context_;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

}  // namespace plainfault::vulkan::test
