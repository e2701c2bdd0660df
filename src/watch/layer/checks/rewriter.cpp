#include "watch/layer/checks/rewriter.hpp"

#include "watch/layer/checks/helper.hpp"

namespace plainfault::bounds {

rewriter::Rewritten run_rewriter(const rewriter::RewriteRequest& request, bool& answered) {
  // It gets no environment: the program's may preload a sanitizer, or lead to another LLVM.
  const Reply reply = ask_helper({helper_file(rewriter_name)}, {}, encode(request));
  auto rewritten = rewriter::decode_rewritten(reply.text);
  answered = rewritten.has_value();
  if (rewritten) return std::move(*rewritten);
  constexpr std::size_t shown = 200;
  const std::string said = reply.text.substr(0, std::min(reply.text.find('\n'), shown));
  rewriter::Rewritten failure;
  failure.refusal = !reply.failure.empty()
                        ? reply.failure
                        : "the rewriter gave no answer" + (said.empty() ? "" : ": " + said);
#ifdef PLAINFAULT_WITHOUT_CLANG
  failure.refusal = "this plainfault was built without Clang's libraries";
#endif
  return failure;
}

}  // namespace plainfault::bounds
