// Warm-up, then repeats until the median is steady or the time budget ends.
#pragma once

#include "measure.h"

// Follows the checked run, and fills in the result's samples and their summary.
void time_point(const Point *point, Storage *storage, Result *result);

// Of at most MOST_SAMPLES_TIMED values; `share` is 0.5 for the median.
double quantile(const double *values, int count, double share);
