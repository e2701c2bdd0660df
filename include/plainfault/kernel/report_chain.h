// PF_REPORT_0 to PF_REPORT_8 for languages without templates: a claim, a PF_DETAIL_PUT a value, a
// finish. The language's PF_DETAIL_SITE_AGAIN(site) is what the finish takes for the site.
#ifndef PLAINFAULT_KERNEL_REPORT_CHAIN_H
#define PLAINFAULT_KERNEL_REPORT_CHAIN_H

// clang-format off
#define PF_DETAIL_PUT_0(to, site) pf_claim(PF_DETAIL_CHANNEL_OF(to), site)
#define PF_DETAIL_PUT_1(to, site, a) PF_DETAIL_PUT(to, PF_DETAIL_PUT_0(to, site), a)
#define PF_DETAIL_PUT_2(to, site, a, b) PF_DETAIL_PUT(to, PF_DETAIL_PUT_1(to, site, a), b)
#define PF_DETAIL_PUT_3(to, site, a, b, c) PF_DETAIL_PUT(to, PF_DETAIL_PUT_2(to, site, a, b), c)
#define PF_DETAIL_PUT_4(to, site, a, b, c, d) \
  PF_DETAIL_PUT(to, PF_DETAIL_PUT_3(to, site, a, b, c), d)
#define PF_DETAIL_PUT_5(to, site, a, b, c, d, e) \
  PF_DETAIL_PUT(to, PF_DETAIL_PUT_4(to, site, a, b, c, d), e)
#define PF_DETAIL_PUT_6(to, site, a, b, c, d, e, f) \
  PF_DETAIL_PUT(to, PF_DETAIL_PUT_5(to, site, a, b, c, d, e), f)
#define PF_DETAIL_PUT_7(to, site, a, b, c, d, e, f, g) \
  PF_DETAIL_PUT(to, PF_DETAIL_PUT_6(to, site, a, b, c, d, e, f), g)
#define PF_DETAIL_PUT_8(to, site, a, b, c, d, e, f, g, h) \
  PF_DETAIL_PUT(to, PF_DETAIL_PUT_7(to, site, a, b, c, d, e, f, g), h)

#define PF_DETAIL_FINISH(to, site, at) \
  (PF_REPORTING != 0 ? pf_finish(PF_DETAIL_CHANNEL_OF(to), PF_DETAIL_SITE_AGAIN(site), at) : false)

// The site is made once, as an argument, since each making has its own number.
#define PF_DETAIL_REPORT_0(to, site) PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_0(to, site))
#define PF_DETAIL_REPORT_1(to, site, a) PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_1(to, site, a))
#define PF_DETAIL_REPORT_2(to, site, a, b) \
  PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_2(to, site, a, b))
#define PF_DETAIL_REPORT_3(to, site, a, b, c) \
  PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_3(to, site, a, b, c))
#define PF_DETAIL_REPORT_4(to, site, a, b, c, d) \
  PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_4(to, site, a, b, c, d))
#define PF_DETAIL_REPORT_5(to, site, a, b, c, d, e) \
  PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_5(to, site, a, b, c, d, e))
#define PF_DETAIL_REPORT_6(to, site, a, b, c, d, e, f) \
  PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_6(to, site, a, b, c, d, e, f))
#define PF_DETAIL_REPORT_7(to, site, a, b, c, d, e, f, g) \
  PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_7(to, site, a, b, c, d, e, f, g))
#define PF_DETAIL_REPORT_8(to, site, a, b, c, d, e, f, g, h) \
  PF_DETAIL_FINISH(to, site, PF_DETAIL_PUT_8(to, site, a, b, c, d, e, f, g, h))

#define PF_REPORT_0(to, format) PF_DETAIL_REPORT_0(to, PF_DETAIL_KERNEL_SITE(format))
#define PF_REPORT_1(to, format, a) PF_DETAIL_REPORT_1(to, PF_DETAIL_KERNEL_SITE(format), a)
#define PF_REPORT_2(to, format, a, b) PF_DETAIL_REPORT_2(to, PF_DETAIL_KERNEL_SITE(format), a, b)
#define PF_REPORT_3(to, format, a, b, c) \
  PF_DETAIL_REPORT_3(to, PF_DETAIL_KERNEL_SITE(format), a, b, c)
#define PF_REPORT_4(to, format, a, b, c, d) \
  PF_DETAIL_REPORT_4(to, PF_DETAIL_KERNEL_SITE(format), a, b, c, d)
#define PF_REPORT_5(to, format, a, b, c, d, e) \
  PF_DETAIL_REPORT_5(to, PF_DETAIL_KERNEL_SITE(format), a, b, c, d, e)
#define PF_REPORT_6(to, format, a, b, c, d, e, f) \
  PF_DETAIL_REPORT_6(to, PF_DETAIL_KERNEL_SITE(format), a, b, c, d, e, f)
#define PF_REPORT_7(to, format, a, b, c, d, e, f, g) \
  PF_DETAIL_REPORT_7(to, PF_DETAIL_KERNEL_SITE(format), a, b, c, d, e, f, g)
#define PF_REPORT_8(to, format, a, b, c, d, e, f, g, h) \
  PF_DETAIL_REPORT_8(to, PF_DETAIL_KERNEL_SITE(format), a, b, c, d, e, f, g, h)
// clang-format on

#endif
