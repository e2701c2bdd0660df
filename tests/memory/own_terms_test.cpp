// A runtime's own dtypes and names of axes, and requests that pass several limits.
#include <gmock/gmock.h>
#include <plainfault/plainfault.h>
#include <plainfault/cpu.hpp>

#include <array>
#include <random>

#include "sizes.hpp"

namespace plainfault {
namespace {

constexpr OwnDType q8_0{"q8_0", 32, 34};
constexpr const char* cache_axes[] = {"n_embd", "n_ctx"};

std::string cause_and_fits(const Diagnosis& diagnosis) {
  const std::string message(diagnosis.message.view());
  return message.substr(0, message.find('\n', message.find("  fits")));
}

TEST(OwnTerms, ADtypeWithNoKnownSizeIsScaledInProportion) {
  const Request request =
      Request::buffer({"cache_k", OwnDType{"q8_0"}, {1024, 131072}}, 136 * mib, {});
  EXPECT_EQ(diagnose(request, total_of(100 * mib)).message.view(),
            "cannot allocate \"cache_k\" q8_0(1024, 131072): it needs 136.0 MiB, and the device "
            "has 100.0 MiB in all\n"
            "  short    by 36.0 MiB; freeing memory will not help\n"
            "  fits     with axis 0 <= 752, or with axis 1 <= 96376");
}

TEST(OwnTerms, TheInnermostAxisFitsInWholeBlocks) {
  const std::int64_t sizes[] = {1024, 131072};
  const TensorView cache("cache_k", q8_0, ShapeView(sizes).innermost_first());
  EXPECT_EQ(diagnose(Request::buffer(cache.with_axis_names(cache_axes), SourceLocation{}),
                     total_of(100 * mib))
                .message.view(),
            "cannot allocate \"cache_k\" q8_0(1024, 131072): it needs 136.0 MiB, and the device "
            "has 100.0 MiB in all\n"
            "  short    by 36.0 MiB; freeing memory will not help\n"
            "  fits     with n_embd <= 736, or with n_ctx <= 96376");
  EXPECT_EQ(diagnose(Request::buffer(cache, 128 * mib, {}), {}).message.view(),
            "cannot allocate \"cache_k\" q8_0(1024, 131072): it was requested as 128.0 MiB, and "
            "its shape needs 136.0 MiB");
}

TEST(OwnTerms, AxesWithOneNameShrinkTogetherAndOthersStay) {
  const char* const axes[] = {nullptr, "n_tokens", "n_tokens"};
  const auto request =
      Request::buffer(TensorView("kq", DType::float32, {32, 2048, 2048}).with_axis_names(axes));
  EXPECT_THAT(cause_and_fits(diagnose(request, total_of(128 * mib))),
              testing::EndsWith("\n  fits     with n_tokens <= 1024"));
}

TEST(OwnTerms, TheLedgerKeepsItsOwnCopyOfEachName) {
  Ledger ledger;
  std::string name = "q4_0";
  for (int handle = 1; handle <= 2; ++handle, name[1] = '5') {
    ledger.allocated(handle, Request::buffer({"w", OwnDType{name.c_str()}, {64}}, 36, here));
  }
  ledger.rename(1, "weights");
  const MemorySnapshot snapshot = ledger.snapshot();
  EXPECT_EQ(snapshot.allocations.at(0).own_dtype, "q4_0");
  EXPECT_EQ(snapshot.allocations.at(1).own_dtype, "q5_0");
  EXPECT_EQ(ledger.failed(Request::buffer({"k", q8_0, {64}})).evidence()->subject.own_dtype,
            "q8_0");
}

TEST(OwnTerms, ALaunchKeepsTheNamesOfItsDtypes) {
  cpu::Stream stream(1);
  stream.launch({"dequantize", {{"k", q8_0, {64, 3}}, {"y", DType::float32, {64, 3}}}}, 1,
                [](std::size_t, Channel faults) { PF_REPORT(faults, "bad scale"); });
  EXPECT_THAT(stream.try_synchronize().faults.at(0).launch.tensors,
              testing::ElementsAre("k q8_0(64, 3)", "y float32(64, 3)"));
}

/// Tensors that are placed one after another, as a runtime's cache is.
struct Cache {
  Cache(const std::vector<std::array<std::int64_t, 2>>& shapes, OwnDType dtype, std::int64_t most,
        std::uint64_t alignment, const char* const* axes)
      : sizes(shapes) {
    for (auto& shape : sizes) {
      shape[1] = std::min(shape[1], most);
      const auto tensor =
          TensorView("k", dtype, ShapeView(shape).innermost_first()).with_axis_names(axes);
      const auto size = static_cast<std::uint64_t>(shape[0] / dtype.block_elements *
                                                   dtype.block_bytes * shape[1]);
      plan.push_back({tensor, bytes, size});
      bytes += (size + alignment - 1) / alignment * alignment;
    }
    request = Request::buffer("kv", bytes, {}).for_plan(plan, alignment);
  }

  std::vector<std::array<std::int64_t, 2>> sizes;
  std::vector<PlannedTensor> plan;
  std::uint64_t bytes = 0;
  Request request;
};

constexpr const char* context_axis[] = {nullptr, "n_ctx"};

TEST(OwnTerms, FitsWorksAcrossAPlan) {
  const Cache cache({64, {1024, 8192}}, {"f16", 1, 2}, 8192, 32, context_axis);
  EXPECT_EQ(cause_and_fits(diagnose(cache.request, total_of(384 * mib))),
            "cannot allocate \"kv\": it needs 1.0 GiB, and the device has 384.0 MiB in all\n"
            "  short    by 640.0 MiB; freeing memory will not help\n"
            "  fits     with n_ctx <= 3072");
}

TEST(OwnTerms, APlanThatIsMadeAgainAtTheSizeGivenFitsAndNoLongerOneDoes) {
  std::mt19937 chance(19);
  for (int turn = 0; turn < 300; ++turn) {
    std::vector<std::array<std::int64_t, 2>> shapes(1 + chance() % 20);
    for (auto& shape : shapes)
      shape = {32 * (1 + static_cast<std::int64_t>(chance() % 9)), chance() % 3 == 0 ? 100 : 999};
    const std::uint64_t alignment = 1U << chance() % 9;
    const auto bytes_at = [&](std::uint64_t most) {
      return Cache(shapes, q8_0, static_cast<std::int64_t>(most), alignment, context_axis).bytes;
    };
    const Cache cache(shapes, q8_0, 999, alignment, context_axis);
    const std::uint64_t total = bytes_at(1) + chance() % (cache.bytes - bytes_at(1));
    const MemoryEvidence::Fit fit = diagnose(cache.request, total_of(total)).evidence()->fits.at(0);
    ASSERT_EQ(fit.name, "n_ctx");
    ASSERT_LE(bytes_at(fit.most), total);
    ASSERT_GT(bytes_at(fit.most + 1), total);
  }
}

TEST(OwnTerms, BytesThatAPlanUsesTwiceShrinkOnlyAsFarAsBothTensorsDo) {
  const std::int64_t scores[] = {1, 1000}, fixed[] = {600};
  const auto scaled = TensorView("scores", DType::int8, scores).with_axis_names(context_axis);
  const PlannedTensor plan[] = {{scaled, 0, 1000, 0, 0},
                                {{"fixed", DType::int8, fixed}, 0, 600, 1, 1},
                                {scaled, 1000, 1000, 0, 1}};
  const Request request = Request::buffer("compute", 2000).for_plan(plan);
  EXPECT_EQ(diagnose(request, total_of(1400)).evidence()->fits.at(0).most, 700U);
  EXPECT_EQ(diagnose(request, total_of(1000)).evidence()->fits.at(0).most, 400U);
  EXPECT_EQ(diagnose(request, total_of(600)).evidence()->fits.at(0).name, "bytes");
}

TEST(OwnTerms, AnAxisThatTwoDtypesShareFitsInWholeBlocksOfBoth) {
  const std::int64_t sizes[] = {960};
  const PlannedTensor plan[] = {
      {TensorView("a", OwnDType{"by32", 32, 32}, sizes).with_axis_names(cache_axes), 0, 960},
      {TensorView("b", OwnDType{"by48", 48, 48}, sizes).with_axis_names(cache_axes), 960, 960}};
  const Request request = Request::buffer("weights", 1920).for_plan(plan);
  EXPECT_EQ(diagnose(request, total_of(1100)).evidence()->fits.at(0).most, 480U);
}

TEST(OwnTerms, APlanThatBreaksItsAlignmentGetsOnlyTheBytesThatFit) {
  const std::int64_t sizes[] = {1, 1024};
  const auto tensor = TensorView("k", DType::int8, sizes).with_axis_names(context_axis);
  const PlannedTensor plan[] = {{tensor, 16, 1024}, {tensor, 1040, 1024}};
  const Request request = Request::buffer("kv", 2064).for_plan(plan, 256);
  const MemoryEvidence::Fit fit = diagnose(request, total_of(1536)).evidence()->fits.at(0);
  EXPECT_EQ(std::tie(fit.name, fit.most), std::tuple("bytes", 1536U));
}

TEST(OwnTerms, ATextureFitsByItsOwnSidesThoughItHasAPlan) {
  const std::int64_t sizes[] = {1, 100};
  const PlannedTensor plan[] = {
      {TensorView("k", DType::int8, sizes).with_axis_names(context_axis), 0, 100}};
  const Request request = Request::texture({"x", DType::float16, {1, 4, 1, 20000}}).for_plan(plan);
  const MemoryEvidence::Fit fit =
      diagnose(request, builtin_profile("apple7")->limits).evidence()->fits.at(0);
  EXPECT_EQ(std::tie(fit.name, fit.most), std::tuple("W", 16384U));
}

TEST(SeveralLimits, EachIsNamedAndFitsMeetsThemAll) {
  MemoryLimits limits = builtin_profile("apple7")->limits;
  limits.total_bytes = 16 * gib;
  limits.max_allocation_bytes = gib;
  const Diagnosis diagnosis = diagnose(
      Request::texture({"x", DType::float16, {1, 16000, 4, 20000}}, SourceLocation{}), limits);
  EXPECT_EQ(diagnosis.message.view(),
            "cannot allocate \"x\" float16(1, 16000, 4, 20000): it needs a texture 20000 wide, and "
            "the device allows 16384\n"
            "  because  width = W; freeing memory will not help\n"
            "  also     it needs 4000 texture slices, and the device allows 2048\n"
            "           it needs 2.4 GiB, and the device allows 1.0 GiB in one allocation\n"
            "  fits     with C <= 8192 and W <= 16384");
  const MemoryEvidence evidence = diagnosis.evidence().value();
  EXPECT_TRUE(evidence.fits_together);
  ASSERT_EQ(evidence.also_passed.size(), 2U);
  const MemoryEvidence::Passed& slices = evidence.also_passed[0];
  EXPECT_EQ(std::tie(slices.name, slices.limit, slices.shortfall),
            std::tuple("max_slices", 2048U, 1952U));
  EXPECT_EQ(evidence.also_passed[1].name, "max_allocation_bytes");
}

TEST(SeveralLimits, ThoseThatHoldersReachAreNamedToo) {
  MemoryLimits limits = {8 * mib, 7 * mib, 2 * mib, 1};
  const Holder holders[] = {{"weights", 6 * mib}};
  MemoryUse use;
  use.holders = holders;
  const Request request = Request::buffer("x", 3 * mib, {});
  const std::string message(diagnose(request, limits, use).message.view());
  EXPECT_EQ(
      message.substr(0, message.find("\n  in use")),
      "cannot allocate \"x\": it needs 3.0 MiB, and the device allows 2.0 MiB in one allocation\n"
      "  short    by 1.0 MiB; freeing memory will not help\n"
      "  also     it would be allocation 2, and the device allows 1 at a time\n"
      "           it needs 3.0 MiB, and the budget of 7.0 MiB has 1.0 MiB left\n"
      "           it needs 3.0 MiB, and other allocations leave 2.0 MiB of 8.0 MiB");
  // No size fits until there is room for a second allocation.
  EXPECT_TRUE(diagnose(request, limits, use).evidence()->fits.empty());
  limits.max_allocations = 2;
  EXPECT_EQ(diagnose(request, limits, use).evidence()->fits.at(0).most, mib);
}

TEST(SeveralLimits, AnyTextureGetsEveryLimitThatItPassesAndSizesThatAreMet) {
  std::mt19937 chance(19);
  const auto up_to = [&](unsigned most) { return 1 + chance() % most; };
  int together = 0;
  for (int turn = 0; turn < 1000; ++turn) {
    MemoryLimits limits = {8 + up_to(200000), 0, 8 + up_to(200000)};
    limits.max_2d_width = up_to(40), limits.max_2d_height = up_to(40),
    limits.max_slices = up_to(20);
    std::int64_t sizes[4];
    for (std::int64_t& size : sizes) size = static_cast<std::int64_t>(up_to(40));
    const auto request = [&] { return Request::texture({"x", DType::float16, sizes}); };
    const Texture sides = request().extents;
    const int passed = (sides.width > limits.max_2d_width) + (sides.height > limits.max_2d_height) +
                       (sides.depth > limits.max_slices) + (request().bytes > limits.total_bytes) +
                       (request().bytes > limits.max_allocation_bytes);
    if (passed == 0) continue;
    const MemoryEvidence evidence = diagnose(request(), limits).evidence().value();
    ASSERT_EQ(evidence.also_passed.size(), static_cast<std::size_t>(passed - 1));
    ASSERT_FALSE(evidence.fits.empty());
    for (const MemoryEvidence::Fit& fit : evidence.fits) {
      sizes[std::string_view("NCHW").find(fit.name)] = static_cast<std::int64_t>(fit.most);
      if (!evidence.fits_together) break;
    }
    together += evidence.fits_together;
    ASSERT_TRUE(within_limits(request(), limits)) << turn;
  }
  EXPECT_GT(together, 100);
}

TEST(OwnTerms, CHasThemAcrossAPlan) {
  const std::int64_t sizes[] = {1024, 8192};
  std::vector<plainfault_planned_tensor> plan(2);
  for (std::size_t index = 0; index < plan.size(); ++index) {
    plan[index] = {"k", "q8_0", sizes, 2, index * 8704 * kib, 8704 * kib, 0, 0, cache_axes,
                   32,  34,     true,  {}};
  }
  plainfault_request request{};
  request.bytes = 17 * mib;
  request.plan = plan.data();
  request.plan_size = plan.size();
  plainfault_memory_limits limits{};
  limits.total_bytes = 8 * mib;
  plainfault_diagnosis diagnosis;
  plainfault_diagnose(&request, &limits, nullptr, nullptr, &diagnosis);
  EXPECT_STREQ(diagnosis.message,
               "cannot allocate a buffer: it needs 17.0 MiB, and the device has 8.0 MiB in all\n"
               "  short    by 9.0 MiB; freeing memory will not help\n"
               "  fits     with n_embd <= 480, or with n_ctx <= 3855\n"
               "  plan     has 17.0 MiB in 2 tensors\n"
               "           \"k\" q8_0(1024, 8192) 8.5 MiB at offset 0\n"
               "           \"k\" q8_0(1024, 8192) 8.5 MiB at offset 8912896");
}

TEST(CSnapshot, HasWhatTheLedgerKnewAndOutlivesIt) {
  plainfault_memory_limits limits{};
  limits.total_bytes = mib;
  plainfault_ledger* ledger = plainfault_ledger_create("pool", &limits, nullptr, nullptr);
  const std::int64_t sizes[] = {64, 2};
  plainfault_request request{};
  request.label = "scratch", request.bytes = 16, request.file = "model.c", request.line = 7;
  plainfault_ledger_segment_allocated(ledger, 4096, 1024);
  plainfault_ledger_allocated(ledger, 4096, &request);
  request.label = "k", request.bytes = 136, request.dtype = "q8_0", request.sizes = sizes,
  request.rank = 2;
  plainfault_ledger_allocated(ledger, 1, &request);
  plainfault_ledger_freed(ledger, 2);
  const plainfault_snapshot* snapshot = plainfault_ledger_snapshot(ledger, 10);
  plainfault_ledger_destroy(ledger);

  EXPECT_STREQ(snapshot->device, "pool");
  EXPECT_EQ(snapshot->limits->total_bytes, mib);
  EXPECT_EQ(snapshot->totals->live_bytes, 152U);
  ASSERT_EQ(snapshot->allocation_count, 2U);
  const plainfault_allocation* largest = plainfault_snapshot_allocation(snapshot, 0);
  EXPECT_STREQ(largest->dtype, "q8_0");
  EXPECT_EQ(ShapeView(largest->sizes, largest->rank), ShapeView(sizes));
  EXPECT_EQ(plainfault_snapshot_allocation(snapshot, 1)->sizes, nullptr);
  EXPECT_EQ(plainfault_snapshot_allocation(snapshot, 2), nullptr);
  const plainfault_memory_site* site = plainfault_snapshot_site(snapshot, largest->site);
  EXPECT_EQ(
      std::tuple(std::string(site->label), std::string(site->file), site->line, site->live_bytes),
      std::tuple("k", "model.c", 7U, 136U));
  EXPECT_EQ(plainfault_snapshot_segment(snapshot, 0)->largest_hole, 1008U);
  EXPECT_EQ(plainfault_snapshot_sample(snapshot, snapshot->sample_count - 1)->live_bytes, 152U);
  EXPECT_STREQ(plainfault_snapshot_fault(snapshot, 0)->message,
               "0x2 was freed, and is not a live allocation");
  plainfault_snapshot_free(snapshot);
}

}  // namespace
}  // namespace plainfault
