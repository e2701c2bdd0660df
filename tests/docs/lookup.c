#include <plainfault/kernel.h>
#include <plainfault/plainfault.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const float x[] = {1, 2, 3, 4};
  const int ids[] = {2, 7, 0};
  float y[3];
  const size_t size = plainfault_channel_size();
  void* bytes = malloc(size);
  if (!plainfault_channel_init(bytes, size, PLAINFAULT_IN_ORDER)) abort();

  for (uint64_t i = 0; i < 3; ++i) {
    const plainfault_channel faults = {bytes, 0, i};
    y[i] = PF_CHECK_INDEX_AT(faults, ids[i], 0, 4, i) ? x[ids[i]] : 0.0f;
  }

  const plainfault_report* report = plainfault_channel_decode(bytes, size, NULL, NULL);
  if (report != NULL) puts(report->text);
  printf("y is %g, %g, %g\n", y[0], y[1], y[2]);
  plainfault_report_free(report);
  free(bytes);
  return 0;
}
