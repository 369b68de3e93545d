// One run as a user's own program would make it: with plain map clauses, and with no guard zones,
// check or clock. `offlab check` can then see where each array ends, and what was never written.
#pragma once

#include "base/point.h"

// Says so, and runs nothing, if the point is declined.
void run_once(Point point);
