// Temporal blocking: several steps in each pass over memory. A team walks down a strip of the plate
// as a pipeline with a level for each step. Each level holds its last two rows in registers.
//
//   load row i -> row i - 1 of step 1 -> row i - 2 of step 2 -> ... -> store row i - 8 of step 8
//
// What a cell knows spreads one cell a step, so a strip has a halo of TEMPORAL_STEPS cells on every
// side, and only its middle is stored.
#include "heat.h"

enum {
    WIDTH = TEAM_WIDTH(128),
    OWN = GPU_OR_CPU(2, 256), // neighbouring columns that a thread holds
    STRIP = WIDTH * OWN,
    STORED = STRIP - 2 * TEMPORAL_STEPS,
};

typedef struct {
    const double *grid;
    double *next;
    const int32_t *pin_columns, *row_pins;
    int n;
    int top, bottom, left; // the rows [top, bottom) and the STORED columns from `left` are stored
} Strip;

// Each thread's outermost cells, for its neighbours. Even and odd rows take turns, so that one
// barrier a row is enough.
typedef struct {
    double first[2][TEMPORAL_STEPS][WIDTH], last[2][TEMPORAL_STEPS][WIDTH];
} Edges;

// Most strips touch neither the border nor the arc, and skip all that `careful` guards.
INLINE bool needs_care(const Strip *strip) {
    const int top = strip->top - TEMPORAL_STEPS, bottom = strip->bottom + TEMPORAL_STEPS;
    const int left = strip->left - TEMPORAL_STEPS;
    if (top <= 0 || left <= 0 || bottom >= strip->n - 1 || left + STRIP >= strip->n)
        return true;
    bool pinned = false;
    for (int k = strip->row_pins[top]; k < strip->row_pins[bottom]; k++)
        pinned |= strip->pin_columns[k] >= left && strip->pin_columns[k] < left + STRIP;
    return pinned;
}

INLINE void load_cells(double row[OWN], const Strip *strip, int i, int column, bool careful) {
    const int n = strip->n;
    SIMD_FOR (int c = 0; c < OWN; c++) {
        const bool inside = !careful || (i >= 0 && i < n && column + c >= 0 && column + c < n);
        row[c] = inside ? strip->grid[(int64_t)i * n + column + c] : 0;
    }
}

INLINE void store_cells(const double row[OWN], const Strip *strip, int i, int column) {
    const int end = (int)smaller(strip->left + STORED, strip->n);
    SIMD_FOR (int c = 0; c < OWN; c++)
        if (column + c >= strip->left && column + c < end)
            strip->next[(int64_t)i * strip->n + column + c] = row[c];
}

INLINE void pin_cells(double row[OWN], const Strip *strip, int i, int column) {
    SIMD_FOR (int c = 0; c < OWN; c++)
        row[c] = column + c == 0 ? WALL_HEAT : column + c == strip->n - 1 ? 0 : row[c];
    if (i < 0 || i >= strip->n)
        return;
    for (int k = strip->row_pins[i]; k < strip->row_pins[i + 1]; k++) {
        const int pinned = strip->pin_columns[k] - column;
        SIMD_FOR (int c = 0; c < OWN; c++)
            row[c] = c == pinned ? ARC_HEAT : row[c];
    }
}

INLINE void clear_border_cells(double row[OWN], int n, int i, int column) {
    SIMD_FOR (int c = 0; c < OWN; c++)
        row[c] = i <= 0 || i >= n - 1 || column + c <= 0 || column + c >= n - 1 ? 0 : row[c];
}

// Takes in `row`, and turns it into the next step's row above it. `middle` has room for a
// neighbour's cell at each end.
INLINE void advance_cells(double above[OWN], double middle[OWN + 2], double row[OWN]) {
    double made[OWN];
    SIMD_FOR (int c = 0; c < OWN; c++)
        made[c] = diffuse(middle[c + 1], above[c], row[c], middle[c], middle[c + 2]);
    SIMD_FOR (int c = 0; c < OWN; c++) {
        above[c] = middle[c + 1];
        middle[c + 1] = row[c];
        row[c] = made[c];
    }
}

INLINE void walk_strip(const Strip *strip, Edges *edges, int steps, bool careful) {
    const int thread = omp_get_thread_num(), column = strip->left - TEMPORAL_STEPS + thread * OWN;
    const int before = thread > 0 ? thread - 1 : 0,
              after = thread < WIDTH - 1 ? thread + 1 : thread;
    double above[TEMPORAL_STEPS][OWN] = {0}, middle[TEMPORAL_STEPS][OWN + 2] = {0}, row[OWN],
           coming[OWN];
    for (int level = 0; level < TEMPORAL_STEPS; level++)
        edges->first[1][level][thread] = edges->last[1][level][thread] = 0;
    load_cells(coming, strip, strip->top - steps, column, careful);
    for (int i = strip->top - steps, turn = 0; i < strip->bottom + steps; i++, turn ^= 1) {
#pragma omp barrier
        SIMD_FOR (int c = 0; c < OWN; c++)
            row[c] = coming[c];
        load_cells(coming, strip, i + 1, column, careful); // in flight while this row is worked on
        UNROLLED_FOR (int level = 0; level < TEMPORAL_STEPS; level++) {
            if (level >= steps)
                continue;
            if (careful)
                pin_cells(row, strip, i - level, column);
            middle[level][0] = edges->last[turn ^ 1][level][before];
            middle[level][OWN + 1] = edges->first[turn ^ 1][level][after];
            edges->first[turn][level][thread] = row[0];
            edges->last[turn][level][thread] = row[OWN - 1];
            advance_cells(above[level], middle[level], row);
            if (careful)
                clear_border_cells(row, strip->n, i - level - 1, column);
        }
        if (i - steps >= strip->top)
            store_cells(row, strip, i - steps, column);
    }
}

static void pass_in_strips(const Problem *p, int steps, int64_t first, int64_t end) {
    double *grid = p->array[GRID], *next = p->array[NEXT];
    const int64_t first_row = p->first_row;
    const int32_t *pin_columns = p->array[PIN_COLUMNS], *row_pins = p->array[ROW_PINS];
    // Tall strips waste less on their overlap, but a small plate needs more of them to fill a GPU.
    const int n = (int)p->n, height = n >= 8000 ? 256 : 64;
    const int across = (int)pieces_of(n, STORED),
              strips = across * (int)pieces_of(end - first, height);
#pragma omp target teams distribute dist_schedule(static, 1) num_teams(team_count(strips)) \
    thread_limit(WIDTH)
    for (int s = 0; s < strips; s++) {
        Edges edges;
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            note_team();
            const int top = (int)first + s / across * height;
            const Strip strip = {plate_of(grid, first_row, n),
                                 plate_of(next, first_row, n),
                                 pin_columns,
                                 row_pins,
                                 n,
                                 top,
                                 (int)smaller(top + height, end),
                                 s % across * STORED};
            if (needs_care(&strip))
                walk_strip(&strip, &edges, steps, true);
            else if (steps == TEMPORAL_STEPS) // as a constant, so that the levels have no branches
                walk_strip(&strip, &edges, TEMPORAL_STEPS, false);
            else
                walk_strip(&strip, &edges, steps, false);
        }
    }
}

void heat_temporal(Problem *p) {
    heat_in_passes(p, TEMPORAL_STEPS, pass_in_strips);
}
