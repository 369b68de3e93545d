// Settings that must be made before the OpenMP runtime starts.
#pragma once

#include <stdbool.h>

// An offload program starts the runtime in a constructor of priority 101; this runs earlier.
#define BEFORE_OPENMP __attribute__((constructor(100)))

bool offload_is_disabled(void);
