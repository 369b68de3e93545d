// Temporal blocking with warp shuffles. As in temporal.c, a strip of the plate flows through a
// pipeline with a level for each step. But here a strip belongs to one warp, whose lanes pass their
// edge cells by shuffles, so nothing waits at a barrier, and there is room for twelve levels.
//
//   global memory --cp.async--> ring of rows --> level 0 --> ... --> level 11 --> global memory
//                               (shared)         (registers: OWN columns in each lane)
//
// pipeline.h walks the rows. This file cuts the plate into strips, and those into parts.
#include "pipeline.h"

#include "hardware.h"

typedef struct {
    int top, bottom;
} Rows;

// Those of `rows` that the plate's top, the arc or the plate's bottom can reach within a pass.
INLINE Rows rows_near_pins(const Strip *strip, const int32_t *pin_rows, Rows rows) {
    const int first = (int)larger(rows.top - HALO, 0),
              end = (int)smaller(rows.bottom + HALO, strip->n);
    int highest = first == 0 ? 0 : end == strip->n ? end - 1 : INT32_MAX;
    int lowest = end == strip->n ? end - 1 : first == 0 ? 0 : -1;
#pragma GCC unroll 4
    for (int k = strip->row_pins[first]; k < strip->row_pins[end]; k++) {
        const bool inside = (unsigned)(strip->pin_columns[k] - strip->left) < STRIP;
        const int row = pin_rows[k];
        highest = inside && row < highest ? row : highest;
        lowest = inside && row > lowest ? row : lowest;
    }
    if (lowest < 0)
        return (Rows){rows.bottom, rows.bottom};
    return (Rows){(int)larger(highest - HALO, rows.top),
                  (int)smaller(lowest + HALO + 1, rows.bottom)};
}

// Looking out for pins triples the cost of a row, so the rows near them are a part of their own.
// Most strips have only a first part.
enum { ABOVE_PINS, NEAR_PINS, BELOW_PINS, PARTS };

INLINE void walk_part(SharedMemory *shared, Strip strip, const int32_t *pin_rows, Rows rows,
                      int part, int steps) {
    const Rows near = rows_near_pins(&strip, pin_rows, rows);
    const int top = part == ABOVE_PINS ? rows.top : part == NEAR_PINS ? near.top : near.bottom;
    const int bottom = part == ABOVE_PINS  ? near.top
                       : part == NEAR_PINS ? near.bottom
                                           : rows.bottom;
    const bool walls = strip.left <= 0 || strip.left + STRIP >= strip.n;
    if (top == bottom)
        return;
    if (part != NEAR_PINS && !walls && steps == LEVELS)
        walk_rows(shared, strip, top, bottom, (Care){.steps = LEVELS});
    else if (part != NEAR_PINS)
        walk_rows(shared, strip, top, bottom, (Care){.steps = steps, .walls = true});
    else
        walk_rows(shared, strip, top, bottom, (Care){.steps = steps, .walls = true, .pins = true});
}

// Strips go band by band, so that neighbours find their shared halos in the L2 cache. But those
// along the walls take longer, and so come first.
INLINE int place_of_strip(int s, int across, int down) {
    if (across <= 2)
        return s;
    if (s < 2 * down)
        return s / 2 * across + s % 2 * (across - 1);
    s -= 2 * down;
    return s / (across - 2) * across + 1 + s % (across - 2);
}

// Tall strips waste less on their halos, but many waves of them share the work out better.
static int strip_height(int rows, int across) {
    enum { RESIDENT = 8, MOST_WAVES = 12, USUAL = 10 * HALO, LOWEST = GPU_OR_CPU(2, 8) * HALO };
    const int64_t resident = resident_teams(RESIDENT);
    const int64_t waves = smaller(MOST_WAVES, pieces_of((int64_t)rows * across, resident * USUAL));
    return (int)larger(LOWEST, pieces_of(rows, larger(1, waves * resident / across)));
}

static void pass_over_memory(const Problem *p, int steps, int64_t first, int64_t end) {
    double *grid = p->array[GRID], *next = p->array[NEXT];
    const int64_t first_row = p->first_row;
    const int32_t *pin_columns = p->array[PIN_COLUMNS], *row_pins = p->array[ROW_PINS];
    const int32_t *pin_rows = p->array[PIN_ROWS];
    const int n = (int)p->n, rows = (int)(end - first), across = (int)pieces_of(n, STORED);
    const int height = strip_height(rows, across), down = (int)pieces_of(rows, height),
              strips = across * down;
#pragma omp target teams distribute dist_schedule(static, PARTS) num_teams(team_count(strips)) \
    thread_limit(WARP)
    for (int piece = 0; piece < strips * PARTS; piece++) {
        SharedMemory shared;
#pragma omp parallel
        if (team_has_width(WARP)) {
            note_team();
            const int place = place_of_strip(piece / PARTS, across, down);
            const int top = (int)first + place / across * height,
                      left = place % across * STORED - HALO;
            const int column = left + (int)team_thread();
            walk_part(&shared,
                      (Strip){plate_of(grid, first_row, n) + column,
                              plate_of(next, first_row, n) + column, pin_columns, row_pins, n,
                              left},
                      pin_rows, (Rows){top, (int)smaller(top + height, end)}, piece % PARTS, steps);
        }
    }
}

void heat_tuned(Problem *p) {
    heat_in_passes(p, LEVELS, pass_over_memory);
}
