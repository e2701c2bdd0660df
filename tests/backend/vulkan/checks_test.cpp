// The arithmetic that GLSL does for itself, against the host's.
#include <gmock/gmock.h>

#include <limits>

#include "backend/vulkan/objects.hpp"
#include "backend/vulkan/validated.hpp"

namespace plainfault::vulkan::test {
namespace {

template <class T>
std::vector<int> run(const VkPhysicalDeviceFeatures& features, const std::string& shader,
                     const std::vector<T>& inputs, std::size_t threads, std::size_t results) {
  const Validated context(features);
  const Buffer<T> input(context.queue(), inputs);
  const Buffer<int> result(context.queue(), std::vector<int>(results));
  const Kernel kernel(context.queue().device, read_shader(SHADERS, shader));
  Recorder recorder(context.queue());
  Stream stream(context.queue());
  VkCommandBuffer commands = recorder.begin();
  recorder.dispatch(commands, kernel, {{input.whole(), result.whole(), stream.channel()}}, {},
                    {static_cast<std::uint32_t>(threads), 1, 1});
  stream.submit(end(commands));
  const FaultReport report = stream.try_synchronize();
  EXPECT_EQ(report.damage, nullptr);
  EXPECT_FALSE(report.faults.empty());
  return result.read();
}

TEST(VulkanChecks, ThirtyTwoBitChecksAreExactOnADeviceWithoutShaderInt64) {
  const int edges[] = {INT32_MIN, INT32_MIN + 1, -5,       -4, -2, -1, 0, 1, 3,
                       4,         INT32_MAX - 1, INT32_MAX};
  const auto fits = [](std::int64_t index, std::int64_t size) {
    return 0 <= index && index < size;
  };
  std::vector<int> pairs, expected;
  for (const int i : edges) {
    for (const int n : edges) {
      pairs.insert(pairs.end(), {i, n});
      const std::int64_t ui = static_cast<std::uint32_t>(i), un = static_cast<std::uint32_t>(n);
      const std::int64_t wrapped = i < 0 ? std::int64_t{i} + n : i;
      expected.push_back(fits(i, n) + 2 * fits(i, un) + 4 * fits(ui, n) + 8 * fits(ui, un) +
                         16 * (-1 <= i && i <= un) + 32 * fits(wrapped, n));
      expected.push_back(fits(wrapped, n) ? static_cast<int>(wrapped) : i);
    }
  }
  EXPECT_EQ(run({}, "own_narrow.spv", pairs, pairs.size() / 2, expected.size()), expected);
}

TEST(VulkanChecks, DoublesAgreeWithIeeeComparisonWithoutShaderInt64) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const double edges[] = {0.0,    -0.0,   1.0,      -1.0,      1 + 1e-15, -1 - 1e-15, 1 - 1e-15,
                          5e-324, -1e308, infinity, -infinity, nan,       -nan};
  std::vector<double> numbers;
  std::vector<int> expected;
  for (const double value : edges) {
    for (const double low : edges) {
      for (const double high : edges) {
        numbers.insert(numbers.end(), {value, low, high});
        expected.push_back((low <= value && value <= high) + 2 * (-1 <= value && value <= 1) +
                           4 * (-infinity < value && value < infinity));
      }
    }
  }
  VkPhysicalDeviceFeatures features{};
  features.shaderFloat64 = VK_TRUE;
  EXPECT_EQ(run(features, "own_doubles.spv", numbers, expected.size(), expected.size()), expected);
}

}  // namespace
}  // namespace plainfault::vulkan::test
