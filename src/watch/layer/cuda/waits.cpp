// The calls that wait for work, or that can find out that it has failed.
#include "watch/layer/cuda/checked/faults.hpp"
#include "watch/layer/cuda/handlers.hpp"
#include "watch/layer/cuda/streams.hpp"

namespace plainfault::layers::cuda {
namespace {

template <class Wait>
Result waiting_in(const Call& call, Wait wait) {
  Result result = success;
  {
    const Waiting waiting(streams(), call.name);
    result = wait();
  }
  if (result == success) streams().waited();
  return checked(call, result);
}

/// For a call that has waited, or found that it need not. The error that this may give is not
/// sticky. With no stream, the call is taken to be for the current context.
Result with_faults(Result result, Handle stream = 0) {
  return result == success && checks_ptx() ? after_wait(context_of(stream)) : result;
}

Result after_asking(const Call& call, Result result, Handle stream = 0) {
  if (result == not_ready) {
    streams().still_waiting(call.name, streams().queued());
  } else {
    Queues::done_waiting();
  }
  return with_faults(checked(call, result), stream);
}

/// If `ask()` succeeds, the stream has finished all that it had before.
template <class Ask>
Result finishing(Handle handle, Ask ask) {
  const std::shared_ptr<Stream> stream = streams().find(handle);
  const std::uint64_t before = stream ? stream->submitted() : 0;
  const Result result = ask();
  if (stream && result == success) stream->finished(before);
  return result;
}

}  // namespace

Result checked(const Call& call, Result result) noexcept {
  if (const Loss* loss = result != success ? loss_of(result) : nullptr)
    streams().lost(call.code(result), *loss);
  return result;
}

Result only_check(const Call& call, PF_WORDS) { return checked(call, call(a, b, c, d, e, f)); }

Result may_wait(const Call& call, PF_WORDS) {
  return with_faults(waiting_in(call, [&] { return call(a, b, c, d, e, f); }));
}

Result wait_for_stream(const Call& call, Handle stream) {
  const auto wait = [&] { return waiting_in(call, [&] { return call(stream); }); };
  return with_faults(finishing(call.explicit_stream(stream), wait), stream);
}

Result wait_for_current_context(const Call& call) { return wait_for_context(call, 0); }

/// The variant for the current context has no parameter, and ignores the argument.
Result wait_for_context(const Call& call, Handle context) {
  Streams::Busy busy;
  const Handle waited = context != 0 ? context : current_context();
  if_heap_allows([&] { busy = streams().busy_in(waited); });
  const Result result = waiting_in(call, [&] { return call(context); });
  if (result != success) return result;
  for (const auto& [stream, before] : busy) stream->finished(before);
  return after_wait(waited);
}

Result ask_stream(const Call& call, Handle stream) {
  return after_asking(call, finishing(call.explicit_stream(stream), [&] { return call(stream); }),
                      stream);
}

Result ask_event(const Call& call, Handle event) { return after_asking(call, call(event)); }

}  // namespace plainfault::layers::cuda
