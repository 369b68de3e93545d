// heat: an n x n plate. A step sets the two walls and the cells of an arc. Then each inner cell
// becomes half of itself plus an eighth of each neighbour, and the border becomes 0.
//
// To check and time it beside the built-in variants:  offbench run heat mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { GRID, NEXT, ARC_COLUMNS, ARC_ROWS = 4 }; // arrays
enum { ARC_CELLS = 315 };

static void kernel(Problem *p) {
    const int32_t *arc_rows = p->array[ARC_ROWS], *arc_columns = p->array[ARC_COLUMNS];
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
        double *grid = p->array[GRID], *next = p->array[NEXT];
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int64_t i = 0; i < n; i++) {
            grid[i * n] = 25;
            grid[i * n + n - 1] = 0;
        }
#pragma omp target teams distribute parallel for thread_limit(p->block)
        for (int k = 0; k < ARC_CELLS; k++) {
#pragma omp atomic write // the arc may pass through a cell several times
            grid[arc_rows[k] * n + arc_columns[k]] = 100;
        }
#pragma omp target teams distribute parallel for thread_limit(p->block) collapse(2)
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++) {
                const double *at = &grid[i * n + j];
                const bool is_inner = i > 0 && i < n - 1 && j > 0 && j < n - 1;
                next[i * n + j] = is_inner ? *at / 2 + (at[-n] + at[n] + at[-1] + at[1]) / 8 : 0;
            }
        swap_arrays(p, GRID, NEXT);
    }
}

REGISTER_VARIANT(heat, kernel)
