// The kernels that measure a device's ceilings. Each is a workload with one variant, so it is
// checked and timed like any other; none is in the registry.
#pragma once

#include "workload.h"

extern const Workload CEILING_LOAD, CEILING_COPY, CEILING_UPDATE, CEILING_AXPY, CEILING_LAUNCH;
extern const Workload f64_fma, f32_fma, i32_fma, f64_matrix, i8_matrix, CEILING_WGMMA;

enum { SOURCE, TARGET }; // arrays
