// heat's record: its reference, arrays, costs and expected values. heat.h defines the work.
#include "heat.h"

#include <stdlib.h>
#include <string.h>

#include "hardware.h"

typedef struct {
    int64_t row, column;
} Cell;

// Its row never grows with k.
static Cell arc_cell(int64_t n, int k) {
    const int64_t centre = n / 2, radius = n / 4;
    const double down = (double)radius * cos(0.01 * k), across = (double)radius * sin(0.01 * k);
    return (Cell){(int64_t)((double)centre + down), (int64_t)((double)centre + across)};
}

static void reference(Problem *p) {
    const int64_t n = p->n;
    for (int64_t step = 0; step < p->steps; step++) {
        double *grid = p->array[GRID], *next = p->array[NEXT];
        for (int64_t i = 0; i < n; i++) {
            grid[i * n] = WALL_HEAT;
            grid[i * n + n - 1] = 0;
            next[i] = next[(n - 1) * n + i] = next[i * n] = next[i * n + n - 1] = 0;
        }
        for (int k = 0; k < ARC_CELLS; k++) {
            const Cell cell = arc_cell(n, k);
            grid[cell.row * n + cell.column] = ARC_HEAT;
        }
        for (int64_t i = 1; i < n - 1; i++)
            for (int64_t k = i * n + 1; k < (i + 1) * n - 1; k++)
                next[k] =
                    0.5 * grid[k] + 0.125 * (grid[k - n] + grid[k + n] + grid[k - 1] + grid[k + 1]);
        swap_arrays(p, GRID, NEXT);
    }
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{
        [GRID] = {"grid", F64, UPDATED, p->n, p->n,
                  .split = {true, .reach = 1, .halo = SHUFFLED_STEPS}},
        [NEXT] = {"next", F64, SCRATCH, p->n, p->n,
                  .split = {true, .reach = 1, .halo = SHUFFLED_STEPS}},
        [PIN_COLUMNS] = {"pin_columns", I32, TABLE, ARC_CELLS},
        [ROW_PINS] = {"row_pins", I32, TABLE, p->n + 1},
        [PIN_ROWS] = {"pin_rows", I32, TABLE, ARC_CELLS},
    }};
}

static double fill(const Problem *p, int array, int64_t index) {
    if (array == GRID)
        return 0;
    if (array == PIN_COLUMNS)
        return (double)arc_cell(p->n, ARC_CELLS - 1 - (int)index).column;
    if (array == PIN_ROWS)
        return (double)arc_cell(p->n, ARC_CELLS - 1 - (int)index).row;
    int above = 0; // the arc's cells above row `index`, by bisection
    for (int most = ARC_CELLS; above < most;) {
        const int middle = (above + most) / 2;
        if (arc_cell(p->n, ARC_CELLS - 1 - middle).row < index)
            above = middle + 1;
        else
            most = middle;
    }
    return above;
}

static Cost cost(const Problem *p) {
    const double n = (double)p->n, steps = (double)p->steps, cells = (n - 2) * (n - 2) * steps;
    return (Cost){6 * cells, 16 * n * n * steps, cells, F64};
}

static Cost cost_in_passes(const Problem *p, int steps_a_pass) {
    Cost fewer_passes = cost(p);
    fewer_passes.bytes =
        16 * (double)p->n * (double)p->n * (double)pieces_of(p->steps, steps_a_pass);
    return fewer_passes;
}

static Cost temporal_cost(const Problem *p) {
    return cost_in_passes(p, TEMPORAL_STEPS);
}

static Cost patches_cost(const Problem *p) {
    return cost_in_passes(p, PATCH_STEPS);
}

static Cost tuned_cost(const Problem *p) {
    return cost_in_passes(p, SHUFFLED_STEPS);
}

static Fallback temporal_fallback(const Problem *p) {
    return p->steps == 1 ? (Fallback){"strips", LAST_STEP_WIDTH} : (Fallback){0};
}

// Patches need a wide team, which a CPU does not have.
static Fallback patches_fallback(const Problem *p) {
    if (GPU_OR_CPU(true, false))
        return (Fallback){0};
    return p->steps == 1 ? temporal_fallback(p) : (Fallback){"temporal"};
}

// On a CPU the pipeline repays its halos only for several steps, and plates that are beyond the
// cache, of which one core gains from no more than 32 MB. A GPU runs it at full speed only with
// dozens of strips for each multiprocessor.
static Fallback tuned_fallback(const Problem *p) {
    const double cells = (double)p->n * (double)p->n;
    const bool is_cached = 16 * cells < fmin(device_cache_bytes(), 32e6 * host_threads());
    if (GPU_OR_CPU(false, true) && (p->n < 1200 || is_cached || p->steps < 6))
        return (Fallback){"naive"};
    if (runs_on_gpu() && cells < 110000.0 * resident_teams(1))
        return p->steps == 1 ? (Fallback){"queued", LAST_STEP_WIDTH} : (Fallback){"patches"};
    return temporal_fallback(p);
}

// The part of the plate that can reach one cell within the steps.
typedef struct {
    int64_t top, left, rows, columns;
} Window;

static void pin_window(const Problem *p, Window window, double *cells) {
    const int32_t *pin_columns = p->array[PIN_COLUMNS], *row_pins = p->array[ROW_PINS];
    for (int64_t r = 0; r < window.rows; r++) {
        double *row = cells + r * window.columns;
        if (window.left == 0)
            row[0] = WALL_HEAT;
        if (window.left + window.columns == p->n)
            row[window.columns - 1] = 0;
        for (int k = row_pins[window.top + r]; k < row_pins[window.top + r + 1]; k++)
            if (pin_columns[k] >= window.left && pin_columns[k] < window.left + window.columns)
                row[pin_columns[k] - window.left] = ARC_HEAT;
    }
}

// One step for the cells within `reach` moves of `target`. The window's rim becomes 0: it is the
// plate's border, or out of reach.
static void step_window(Window window, Cell target, int64_t reach, const double *from, double *to) {
    const int64_t width = window.columns;
    for (int64_t r = larger(0, target.row - reach);
         r <= smaller(window.rows - 1, target.row + reach); r++) {
        const int64_t sideways = reach - llabs(r - target.row);
        const int64_t end = r * width + smaller(width - 2, target.column + sideways);
        const bool rim = r == 0 || r == window.rows - 1;
        to[r * width] = to[r * width + width - 1] = 0;
        for (int64_t k = r * width + larger(1, target.column - sideways); k <= end; k++)
            to[k] = rim ? 0
                        : from[k] / 2 +
                              (from[k - width] + from[k + width] + from[k - 1] + from[k + 1]) / 8;
    }
}

// Runs the steps on the window alone, so the cost does not grow with the plate.
static Expected expect(const Problem *p, int array, int64_t index) {
    const int64_t n = p->n, i = index / n, j = index % n;
    Window window = {.top = larger(0, i - p->steps), .left = larger(0, j - p->steps)};
    window.rows = smaller(n, i + p->steps + 1) - window.top;
    window.columns = smaller(n, j + p->steps + 1) - window.left;
    const int64_t size = window.rows * window.columns;
    double *both = calloc(2 * size, sizeof *both);
    if (!both)
        return (Expected){NAN, 0};
    double largest = ARC_HEAT;
    for (int64_t r = 0; r < window.rows; r++)
        memcpy(both + r * window.columns,
               (const double *)p->array[GRID] + (window.top + r) * n + window.left,
               window.columns * sizeof *both);
    for (int64_t k = 0; k < size; k++)
        largest = fabs(both[k]) > largest ? fabs(both[k]) : largest;
    const Cell target = {i - window.top, j - window.left};
    for (int64_t step = 0; step < p->steps; step++) {
        pin_window(p, window, both + step % 2 * size);
        step_window(window, target, p->steps - 1 - step, both + step % 2 * size,
                    both + (step + 1) % 2 * size);
    }
    const double value = both[p->steps % 2 * size + target.row * window.columns + target.column];
    free(both);
    // A step is a weighted mean, so it adds its own roundings and magnifies none.
    return (Expected){value, 4 * DBL_EPSILON * largest * (double)p->steps};
}

static double expect_cost(const Problem *p) {
    const double steps = (double)p->steps, n = (double)p->n;
    return 200 + 40 * steps * steps + steps * fmin(2 * steps * steps, 4 * n * n);
}

// Most of a large plate is still 0, which proves little: look near the arc and the warm wall.
static int64_t pick(const Problem *p, uint64_t random) {
    const int64_t reach = 1 + (int64_t)sqrt((double)p->steps);
    const Cell wall = {(int64_t)(random >> 40) % p->n, 0};
    const Cell source = random % 4 ? arc_cell(p->n, (int)(random / 4 % ARC_CELLS)) : wall;
    const int64_t i = source.row + (int64_t)(scramble(random) >> 33) % (2 * reach + 1) - reach;
    const int64_t j = source.column + (int64_t)(scramble(~random) >> 33) % (2 * reach + 1) - reach;
    return smaller(llabs(i), p->n - 1) * p->n + smaller(llabs(j), p->n - 1);
}

// The weights are positive, so while the temperatures are too, errors are relative.
static double plain_tolerance(const Problem *p, int array) {
    return 4 * DBL_EPSILON * (double)p->steps;
}

// On a plate of zeros a tile that is skipped looks right, and the first steps are exact in float32.
static double rough_fill(const Problem *p, int array, int64_t index) {
    return ARC_HEAT * random_unit(p->seed, array, index);
}

static const Workload heat = {
    .name = "heat",
    .summary = "Heat spreading over a plate: a five-point stencil in float64.",
    .item = "cell",
    .size = {.help = "cells along a side", .initial = 4096, .least = 8},
    .small_size = 19,
    .arrays = arrays,
    .fill = fill,
    .cost = cost,
    .reference = reference,
    .variants =
        {
            {"naive", "A thread for each cell, and a pass over memory for each step.", heat_naive,
             .source = "single.c"},
            {"strips", "Thread coarsening: a strip of a column a thread, all its loads in flight.",
             heat_strips, .source = "single.c"},
            {"queued", "The same kernels in a queue, with one wait after the last step.",
             heat_queued, .primitives = true, .source = "single.c"},
            {"temporal", "Temporal blocking: eight steps in each pass over memory, in registers.",
             heat_temporal, .fixed_team = true, .cost = temporal_cost,
             .fallback = temporal_fallback, .source = "temporal.c"},
            {"patches", "For a small plate: square tiles, a patch a thread, and queued launches.",
             heat_patches, .fixed_team = true, .primitives = true, .cost = patches_cost,
             .fallback = patches_fallback, .source = "patches.c"},
            {"tuned", "Warp shuffles replace the barriers, and a pass makes twelve steps.",
             heat_tuned, .fixed_team = true, .primitives = true, .cost = tuned_cost,
             .fallback = tuned_fallback, .source = "tuned.c"},
        },
    .tolerance = 8 * DBL_EPSILON,
    .expect = expect,
    .expect_cost = expect_cost,
    .plain = heat_naive,
    .plain_tolerance = plain_tolerance,
    .pick = pick,
    .rough_fill = rough_fill,
    .restarts = true,
    .cost_notes =
        "An interior cell takes four sums and two products. The grid is read and written once.",
};
REGISTER_WORKLOAD(heat)
