// Warm-up, then repeats until the median is steady or the time budget ends.
#pragma once

#include "measure.h"

// Follows the checked run, and fills in the result's samples and their summary.
void time_point(const Point *point, Storage *storage, Result *result);
