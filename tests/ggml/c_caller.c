/* The checks of ggml_get_rows, as ggml's own C would write them. */
#include <plainfault/ggml.h>

plainfault_rule_status check_get_rows(const struct ggml_tensor* a, const struct ggml_tensor* b,
                                      plainfault_rule_result* result) {
  PLAINFAULT_REQUIRE(result, a->ne[2] == b->ne[1], "get_rows: axis 2 of {} must match axis 1 of {}",
                     plainfault_from_ggml(a), plainfault_from_ggml(b));
  return PLAINFAULT_RULE_OK;
}
