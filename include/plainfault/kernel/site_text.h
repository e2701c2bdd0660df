// A site's text as one literal, for the languages that have strings.
#ifndef PLAINFAULT_KERNEL_SITE_TEXT_H
#define PLAINFAULT_KERNEL_SITE_TEXT_H

#define PF_DETAIL_QUOTE(tokens) PF_DETAIL_QUOTE_EXPANDED(tokens)
#define PF_DETAIL_QUOTE_EXPANDED(tokens) #tokens

// The counter keeps two checks on one line apart: a compiler stores equal literals once.
#define PF_DETAIL_SITE_TEXT(format) \
  PF_DETAIL_QUOTE(__LINE__) "." PF_DETAIL_QUOTE(__COUNTER__) "\037" __FILE__ "\037" format

#endif
