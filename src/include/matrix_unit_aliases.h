// Former names from matrix_unit.h, for workloads that were written against them.
#pragma once

typedef Accumulators Sums;
enum { STEP_DEPTH = SLICE_DEPTH, STAGE_STEPS = STAGE_SLICES };
