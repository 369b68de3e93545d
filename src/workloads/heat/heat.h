// heat: an n x n float64 plate, zero at first. Each step:
//  1. Pin: [i][0] = 25 and [i][n-1] = 0 for all i. Then, with r = n div 4 and a from 0 to 3.14
//     by 0.01, the cell [trunc(n div 2 + r cos a)][trunc(n div 2 + r sin a)] = 100.
//  2. Each interior cell of the new grid is 1/2 of itself plus 1/8 of each of its four neighbours.
//     The new grid's border is 0.
#pragma once

#include "exchange.h"

// The arc's cells are a table, in order of rows: those of row i are in columns
// pin_columns[row_pins[i]] up to, but not including, pin_columns[row_pins[i + 1]]. pin_rows has
// the row of each.
enum { GRID, NEXT, PIN_COLUMNS, ROW_PINS, PIN_ROWS }; // arrays

enum { ARC_CELLS = 315 };
// The steps in a pass of `temporal`, of `patches` and of `tuned`.
enum { TEMPORAL_STEPS = 8, PATCH_STEPS = 8, SHUFFLED_STEPS = 12 };

#define WALL_HEAT 25.0
#define ARC_HEAT 100.0

INLINE double diffuse(double cell, double above, double below, double left, double right) {
    // `below` comes last: in the temporal variant it is the value that arrives last.
    return fma(0.125, below, fma(0.125, above + (left + right), 0.5 * cell));
}

// Where the whole plate would begin, so that a kernel can number rows as in that. A target region
// must be given the piece's own pointer, and call this inside.
INLINE double *plate_of(double *piece, int64_t first_row, int64_t n) {
    return piece - first_row * n;
}

enum { LAST_STEP_WIDTH = 128 };

// Makes the steps in passes of `most` at a time. A last single step is one of `strips`.
void heat_in_passes(Problem *p, int most, Pass *pass);

Kernel heat_naive, heat_strips, heat_queued, heat_temporal, heat_patches, heat_tuned;
