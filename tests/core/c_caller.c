/* A linear layer's checks, as a C runtime writes them. */
#include <plainfault/core/require.h>

plainfault_rule_status check_linear(int32_t bias_size, plainfault_rule_result* result) {
  const int32_t x[] = {5, 4};
  const int64_t w[] = {4, 8};
  const plainfault_rule_status status =
      plainfault_matmul("linear", (plainfault_operand){.name = "x", .rank = 2, .sizes32 = x},
                        (plainfault_operand){.name = "w", .rank = 2, .sizes = w}, result);
  if (status != PLAINFAULT_RULE_OK) return status;
  const plainfault_operand terms[] = {{.rank = result->rank, .sizes = result->sizes},
                                      {.name = "bias", .rank = 1, .sizes32 = &bias_size}};
  return plainfault_broadcast("linear", terms, 2, result);
}

/* A check of each kind of value. `evaluated` counts the times that its values are evaluated. */
plainfault_rule_status check_values(bool holds, int* evaluated, plainfault_rule_result* result) {
  const int64_t sizes[] = {64, 3};
  const plainfault_operand k = {.name = "k", .rank = 2, .sizes = sizes, .dtype = "q8_0"};
  const plainfault_operand shape = {.rank = 2, .sizes = sizes};
#line 100 "ops.c"
  PLAINFAULT_REQUIRE(result, holds, "{} {} {} {} {} {} {} {{{}}}", -++*evaluated, UINT64_MAX, 0.1F,
                     0.1, holds, "a\033b", k, shape);
  return PLAINFAULT_RULE_OK;
}

static plainfault_rule_status check_attention(int64_t heads, plainfault_rule_result* result) {
  const int64_t keys[] = {128, 512, 8}, queries[] = {128, 7, heads};
  const plainfault_operand k = {.name = "k", .rank = 3, .sizes = keys, .innermost_first = true};
  const plainfault_operand q = {.name = "q", .rank = 3, .sizes = queries, .innermost_first = true};
#line 200 "ops.c"
  PLAINFAULT_TRY(result, plainfault_grouped_matmul("kq", k, q, result));
  return PLAINFAULT_RULE_OK;
}

plainfault_rule_status check_layer(int64_t heads, plainfault_rule_result* result) {
  PLAINFAULT_TRY(result, check_attention(heads, result));
  return PLAINFAULT_RULE_OK;
}

bool check_miscounted(plainfault_rule_result* result, bool spare) {
  return spare ? PLAINFAULT_HOLDS(result, false, "{}", 1, 2)
               : PLAINFAULT_HOLDS(result, false, "{}");
}
