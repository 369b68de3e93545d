// heat: an n x n float64 plate, zero at first. Each step:
//  1. Pin: [i][0] = 25 and [i][n-1] = 0 for all i. Then, with r = n div 4 and a from 0 to 3.14
//     by 0.01, the cell [trunc(n div 2 + r cos a)][trunc(n div 2 + r sin a)] = 100.
//  2. Each interior cell of the new grid is 1/2 of itself plus 1/8 of each of its four neighbours.
//     The new grid's border is 0.
#pragma once

#include "workload.h"

// The arc's cells are a table, in order of rows: those of row i are in columns
// pin_columns[row_pins[i]] up to, but not including, pin_columns[row_pins[i + 1]].
enum { GRID, NEXT, PIN_COLUMNS, ROW_PINS }; // arrays

enum { ARC_CELLS = 315 };
enum { STEPS_A_PASS = 8 }; // of the tuned variant

#define WALL_HEAT 25.0
#define ARC_HEAT 100.0

INLINE double diffuse(double cell, double above, double below, double left, double right) {
    // `below` comes last: in the tuned variant it is the value that arrives last.
    return fma(0.125, below, fma(0.125, above + (left + right), 0.5 * cell));
}

// One step of the `strips` variant.
void heat_strips_step(Problem *p, int width);

Kernel heat_naive, heat_strips, heat_tuned;
