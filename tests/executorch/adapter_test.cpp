#include <executorch/extension/tensor/tensor_ptr_maker.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/platform/runtime.h>
#include <gmock/gmock.h>
#include <plainfault/executorch.hpp>

#include <string>
#include <vector>

namespace {

namespace pf = plainfault;
namespace et = executorch::runtime;
using executorch::aten::ScalarType;
using executorch::extension::empty;

std::vector<std::string> logged;

class ExecuTorch : public testing::Test {
  void SetUp() override {
    const auto log = [](et_timestamp_t, et_pal_log_level_t, const char* file, const char* function,
                        std::size_t, const char* message, std::size_t size) {
      logged.push_back(std::string(file) + ' ' + function + ": " + std::string(message, size));
    };
    et::register_pal(et::PalImpl::create(log, __FILE__));
    et::runtime_init();
    logged.clear();
  }
};

TEST_F(ExecuTorch, EachKnownDtypeHasTheRuntimesOwnWidth) {
  int known = 0;
  for (int number = 0; number < static_cast<int>(ScalarType::Undefined); ++number) {
    const auto type = static_cast<ScalarType>(number);
    const pf::DType dtype = pf::from_executorch(type);
    if (dtype == pf::DType::unknown) continue;
    ++known;
    EXPECT_EQ(pf::dtype_bits(dtype), 8 * et::elementSize(type)) << et::toString(type);
  }
  EXPECT_EQ(known, 20);
}

TEST_F(ExecuTorch, ViewHasTheNameDtypeShapeAndLayout) {
  const auto x =
      executorch::extension::empty_strided({2, 3, 4, 5}, {60, 1, 15, 3}, ScalarType::Half);
  const auto y = empty({2, 3, 4, 5});
  std::string text;
  pf::format_to(text, "{}", {pf::from_executorch("x", *x)});
  EXPECT_EQ(text, "x float16(2, 3, 4, 5)");
  const auto status =
      pf::same_dim_order("add", pf::from_executorch("x", *x), pf::from_executorch("y", *y));
  EXPECT_STREQ(
      status.error().message(),
      "add: x (2, 3, 4, 5) has dim order (0, 2, 3, 1), but y (2, 3, 4, 5) has (0, 1, 2, 3)");
}

TEST_F(ExecuTorch, QuantizedDtypeIsShownByTheRuntimesName) {
  const auto x = empty({2, 3}, ScalarType::QInt32);
  std::string text;
  pf::format_to(text, "{}", {pf::from_executorch("x", *x)});
  EXPECT_EQ(text, "x QInt32(2, 3)");
  EXPECT_EQ(pf::byte_count(pf::from_executorch("x", *x)), x->nbytes());
}

TEST_F(ExecuTorch, OutputIsResizedWithinItsBound) {
  const auto out = empty({4, 6});
  EXPECT_TRUE(pf::resize_output("add", "out", *out, {3, 2}).ok());
  EXPECT_THAT(out->sizes(), testing::ElementsAre(3, 2));
}

TEST_F(ExecuTorch, RefusedResizeShowsBothShapesAndChangesNothing) {
  const auto out = empty({4, 6});
  const auto message = [&](pf::ShapeView shape) {
    return std::string(pf::resize_output("add", "out", *out, shape).error().message());
  };
  EXPECT_EQ(message({5, 6}),
            "add: the result (5, 6) does not match out (4, 6): 5 and 4 differ at axis 0");
  EXPECT_EQ(message({24}), "add: the result (24) does not match out (4, 6): ranks 1 and 2 differ");
  EXPECT_EQ(message({(std::int64_t{1} << 32) + 1, 6}),
            "add: the result (4294967297, 6) does not match out (4, 6): 4294967297 and 4 differ at "
            "axis 0");
  EXPECT_THAT(out->sizes(), testing::ElementsAre(4, 6));
}

pf::Status refuse(const std::string& name) {
  PF_REQUIRE(name.empty(), "{} is not known", name);
  return {};
}

void kernel(et::KernelRuntimeContext& context, const std::string& name) {
  PF_EXECUTORCH_CHECK(context, refuse(name), );
  logged.emplace_back("went on");
}

TEST_F(ExecuTorch, LongMessageIsLoggedWholeWithItsOwnPlace) {
  et::KernelRuntimeContext context;
  const std::string name(400, 'x');
  kernel(context, name);
  EXPECT_EQ(context.failure_state(), et::Error::InvalidArgument);
  EXPECT_THAT(logged, testing::ElementsAre("adapter_test.cpp refuse: " + name + " is not known"));
}

TEST_F(ExecuTorch, SuccessLogsNothing) {
  et::KernelRuntimeContext context;
  kernel(context, "");
  EXPECT_EQ(context.failure_state(), et::Error::Ok);
  EXPECT_EQ(pf::to_executorch(refuse("")), et::Error::Ok);
  EXPECT_THAT(logged, testing::ElementsAre("went on"));
}

}  // namespace
