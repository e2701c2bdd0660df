#pragma once

/// From now on, each time that this thread reads the monotonic clock it gains a tenth of a second.
void hurry_clock();

/// How much it has gained.
long hurried_seconds();
