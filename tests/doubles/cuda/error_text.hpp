#pragma once

namespace cuda_double {

/// The words for the errors that programs print, whose numbers the driver and the runtime share.
inline const char* error_text(int error, const char* otherwise) {
  constexpr struct {
    int error;
    const char* text;
  } texts[] = {{0, "no error"},
               {1, "invalid argument"},
               {2, "out of memory"},
               {3, "initialization error"},
               {9, "invalid configuration argument"},
               {46, "CUDA-capable device(s) is/are busy or unavailable"},
               {100, "no CUDA-capable device is detected"},
               {101, "invalid device ordinal"},
               {400, "invalid resource handle"},
               {700, "an illegal memory access was encountered"},
               {710, "device-side assert triggered"},
               {719, "unspecified launch failure"},
               {900, "operation not permitted when stream is capturing"},
               {901, "operation failed due to a previous error during capture"}};
  for (const auto& row : texts) {
    if (row.error == error) return row.text;
  }
  return otherwise;
}

}  // namespace cuda_double
