// PF_CHECK and PF_REPORT over report_chain.h, for the dialects of C that have variadic macros.
#ifndef PLAINFAULT_KERNEL_REPORT_VARIADIC_H
#define PLAINFAULT_KERNEL_REPORT_VARIADIC_H

/// PF_CHECK(faults, condition, "format {}", values...) gives the condition. If that is false, it
/// evaluates the values and reports them.
#define PF_CHECK(faults, condition, ...) PF_DETAIL_UNLESS(condition, PF_REPORT(faults, __VA_ARGS__))

/// PF_REPORT(faults, "format {}", values...) reports a fault, and gives false.
#define PF_REPORT(faults, ...)                                                                  \
  PF_DETAIL_TENTH(__VA_ARGS__, PF_REPORT_8, PF_REPORT_7, PF_REPORT_6, PF_REPORT_5, PF_REPORT_4, \
                  PF_REPORT_3, PF_REPORT_2, PF_REPORT_1, PF_REPORT_0, unused)                   \
  (faults, __VA_ARGS__)
#define PF_DETAIL_TENTH(format, a, b, c, d, e, f, g, h, tenth, ...) tenth

#endif
