// Fails a check of every kind. At PF_TEXT its log is checks.txt, which names lines of this file.
#include <limits>
#include <plainfault/check.hpp>

#include "board.hpp"

// Where a case's first report was gathered, which shows where its failure path began.
std::uintptr_t report_address;

#if PF_MESSAGES != PF_OFF
extern "C" void plainfault_write(const char* bytes, std::size_t size) {
  if (report_address == 0) report_address = reinterpret_cast<std::uintptr_t>(bytes);
  board::write(bytes, size);
}
#endif

namespace pf = plainfault;
using pf::DType;
using pf::Status;

// Not constant, so that no check is settled while compiling.
std::int32_t nchw[] = {1, 2, 3, 10};
std::int32_t a_sizes[] = {2, 3, 4};
std::int64_t b_sizes[] = {5, 4};
std::int64_t huge[] = {INT64_MAX, INT64_MIN, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17};
std::int32_t large[] = {32768, 65536};
std::uint8_t channels_last[] = {0, 2, 3, 1};
char name_from_model[] = "conv1.weight";
volatile int zero = 0;

#define LITERAL "x"
#define A pf::Operand(PF_NAME("a"), a_sizes)
#define B pf::Operand(PF_NAME("b"), b_sizes)
#define IMAGE pf::TensorView(PF_NAME("image"), DType::int8, nchw)

template <class Number>
Status in_template(Number number) {
  PF_REQUIRE(number > 0, "{} is not positive", number);
  return {};
}

inline pf::Result<int> in_inline_function(int number) {
  PF_REQUIRE(number != 0, "no values, \"quotes\", 100%, {{braces}}; a \\ and \x41\102 \u00b5\'s");
  return number;
}

struct Kernel {
  static Status a_method_with_a_name_that_is_long_but_still_fits_in_the_tokens() {
    PF_REQUIRE(zero,
               R"(joined "raw" )"
               "%d" LITERAL " /* literals */ # {}",
               name_from_model);
    return {};
  }
};

Status values() {
  PF_REQUIRE(zero, "{} {} {} {} {} {} {} {}", std::int8_t{-8}, UINT64_MAX, zero == 0, DType::uint4,
             pf::ShapeView(), pf::ShapeView(huge), IMAGE, PF_NAME("a tokenized name"));
  return {};
}

Status floats() {
  using Limits = std::numeric_limits<double>;
  PF_REQUIRE(zero, "{} {} {} {} {} {} {}", 0.1F, 1e30F, 0.1, Limits::denorm_min(), Limits::max(),
             -Limits::infinity(), Limits::quiet_NaN());
  return {};
}

Status passes_on() {
  PF_TRY(pf::broadcast(PF_NAME("add"), A, B));
  return {};
}

Status passes_on_again() {
  PF_TRY(passes_on());
  return {};
}

namespace {

pf::ErrorCode code;

void write_line(const char* label, std::size_t number) {
  pf::FixedText<32> line;
  pf::Sink(line).write(label);
  pf::detail::write_unsigned(line, number);
  line.append("\n", 1);
  board::write(line.data(), line.size());
}

[[gnu::noinline]] void run(void (*check)()) {
  report_address = 0;
  const board::Stack stack = board::stack_used_by(check);
  write_line("code ", static_cast<std::size_t>(code));
  if (stack.top == 0 || report_address == 0) return;
  write_line("stack in all ", stack.top - stack.bottom);
  write_line("stack below the report ", report_address - stack.bottom);
}

}  // namespace

#define RUN(...) run([] { code = (__VA_ARGS__).error().code(); })

void run_checks() {
  RUN(pf::broadcast(a_sizes, a_sizes));
  RUN(pf::broadcast(a_sizes, b_sizes));
  RUN(passes_on_again());
  RUN(in_template(zero - 1));
  RUN(in_template(-0.25F));
  RUN(in_inline_function(zero));
  RUN(Kernel::a_method_with_a_name_that_is_long_but_still_fits_in_the_tokens());
  RUN(values());
  RUN(floats());
  RUN(pf::broadcast(PF_NAME("where"), {A, {name_from_model, {4}}, B}));
  RUN(pf::broadcast_to(PF_NAME("expand"), B, a_sizes));
  RUN(pf::matmul(PF_NAME("matmul"), A, B));
  RUN(pf::reshape(PF_NAME("view"), A, {-1, 5}));
  RUN(pf::cat(PF_NAME("cat"), {A, B}, 0));
  RUN(pf::stack(PF_NAME("stack"), {A, A}, 4));
  RUN(pf::permute(PF_NAME("permute"), A, {0, 2, -1}));
  RUN(pf::slice(PF_NAME("slice"), A, 1, 0, 2, zero));
  RUN(pf::reduce(PF_NAME("sum"), A, {3}));
  RUN(pf::gather(PF_NAME("gather"), B, 0, {1, 9}));
  RUN(pf::scatter(PF_NAME("scatter"), B, 0, {2, 2}, {1, 2}));
  RUN(pf::convolution(PF_NAME("conv2d"), IMAGE, {8, 2, 5, 5}));
  RUN(pf::transposed_convolution(PF_NAME("deconv"), IMAGE, {8, 2, 5, 5}));
  RUN(pf::pooling(PF_NAME("max_pool2d"), IMAGE, {4, 4}));
  RUN(pf::has_dtype(PF_NAME("embedding"), IMAGE, DType::int64));
  RUN(pf::same_dtype(PF_NAME("add"), IMAGE, {{}, DType::float16, b_sizes}));
  RUN(pf::same_dim_order(PF_NAME("add"), IMAGE.with_dim_order(channels_last), IMAGE));
  RUN(pf::has_rank(PF_NAME("bmm"), B, 3));
  RUN(pf::output_matches(PF_NAME("add"), A, b_sizes));
  RUN(pf::count_elements(PF_NAME("empty"), {huge, 2}));
  RUN(pf::tile_to(PF_NAME("repeat"), B, A));
  RUN(pf::grouped_matmul(PF_NAME("mul_mat"), pf::ShapeView(a_sizes).innermost_first(),
                         pf::ShapeView(b_sizes).innermost_first()));
  RUN(pf::reshape_into(PF_NAME("view"), A, {-1, 4}, B));
  RUN(pf::same_dtype(PF_NAME("add"), IMAGE, {{}, pf::OwnDType{"q8_0"}, b_sizes}));
#if SIZE_MAX == UINT32_MAX
  // This size is too large only for a 32-bit machine.
  RUN(pf::count_bytes(PF_NAME("empty"), {{}, DType::bfloat16, large}));
#endif
}
