// How long one run of a point would take, found without running it.
#pragma once

#include "base/point.h"

// 0 when the point is plainly under its settings' limit.
double estimate_seconds(const Point *point);
