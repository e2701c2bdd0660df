// What the conformance suite needs of a back end. One enrols with:
//
//   INSTANTIATE_TEST_SUITE_P(Name, Conformance, testing::Values(Backend{...}));
#pragma once

#include <gtest/gtest.h>
#include <plainfault/fault/error.hpp>
#include <plainfault/fault/launch_info.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace plainfault::conformance {

/// How kernels.inc is compiled.
enum class Build { plain, fast_math, no_reporting };

/// The contents of a launch's `ints` and `floats`. Neither is empty.
struct Inputs {
  std::vector<std::int64_t> ints = {0};
  std::vector<float> floats = {0};
};

/// Exactly this many threads run.
struct Grid {
  std::size_t x = 1, y = 1, z = 1;
  /// The threads along x that share a barrier, or 0 if the kernel has none.
  std::size_t group = 0;
};

/// A device's `result` has this many floats, which start as `untouched` and last across launches.
inline constexpr std::size_t output_size = 4096;
inline constexpr float untouched = -1.0F;

/// One in-order stream, with the kernels of kernels.inc. Several threads may call it.
class Device {
 public:
  virtual ~Device() = default;
  /// Copies the inputs, and does not wait for the kernel.
  virtual void launch(const LaunchInfo& info, const std::string& kernel, const Grid& grid,
                      const Inputs& inputs) = 0;
  virtual void synchronize() = 0;
  virtual FaultReport try_synchronize() = 0;
  /// Called only after a synchronize.
  virtual std::vector<float> output() = 0;
};

/// What a language or a back end may lack. A test that needs it is skipped, and says why.
enum Feature : unsigned { bools = 1, strings = 2, shapes = 4, doubles = 8, grids = 16, all = 31 };

struct Backend {
  std::unique_ptr<Device> (*make)(Build build);
  unsigned features = all;
  /// If given, it says why there is no device to run on, or gives "" if there is one.
  std::string (*missing)() = nullptr;
  /// If given, it gives those of `features` that this device turns out not to have.
  unsigned (*lacks)() = nullptr;
};

/// The text of kernels.inc.
std::string kernel_source();

class Conformance : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;

  /// The test's own device, made on first use.
  Device& device();

  /// Launches one kernel under its own name, and synchronizes.
  FaultReport run(const std::string& kernel, const Grid& grid, const Inputs& inputs = {});

  [[nodiscard]] static bool has(Feature feature) {
    const unsigned lacking = GetParam().lacks != nullptr ? GetParam().lacks() : 0;
    return (GetParam().features & ~lacking & feature) != 0;
  }

  Build build_ = Build::plain;

 private:
  std::unique_ptr<Device> device_;
};

}  // namespace plainfault::conformance
