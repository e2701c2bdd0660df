// What the Python package calls, by ctypes, in a program that `plainfault run` watches.
#include "watch/layer/python.hpp"

#include "watch/layer/journal.hpp"
#include "watch/layer/stacks/python_frames.hpp"

using namespace plainfault;

namespace {

/// Whether the process has joined from Python, or has been seen not to.
std::atomic<bool> is_settled{false};

}  // namespace

void layers::note_pytorch() noexcept {
  if (is_settled.load(std::memory_order_relaxed) || is_settled.exchange(true)) return;
  if (!PythonFrame::innermost()) return;
  if_heap_allows([] {
    Journal().write(
        journal::Gap{{},
                     "only PyTorch's calls to CUDA are watched, since it is older than "
                     "2.5, TORCH_DEVICE_BACKEND_AUTOLOAD is 0, or PYTHONPATH was lost"});
  });
}

/// Introduces the process to the run, and gives whether one watches it.
extern "C" int plainfault_run_join() {
  is_settled = true;
  return layers::watched() ? 1 : 0;
}

/// Takes the JSON of a whole record, in place of the last that this process gave.
extern "C" void plainfault_run_record(const char* json, std::size_t size) {
  constexpr std::size_t piece_size = journal::Ring::capacity / 8;
  layers::if_heap_allows([&] {
    journal::RecordPiece piece;
    piece.text.reserve(piece_size);
    layers::Journal journal;
    for (std::size_t at = 0; at < size; at += piece_size) {
      piece.text.assign(json + at, std::min(piece_size, size - at));
      piece.is_last = size - at <= piece_size ? 1 : 0;
      journal.write(piece);
    }
  });
}

extern "C" void plainfault_run_explains_cuda_memory() {
  layers::python_explains_cuda_memory = true;
}
