// The variants that make one step in each pass over memory.
#include "heat.h"

#include "launch_queue.h"

// The rows [top, bottom), and the one on either side that a step for them reads. Iteration k serves
// a row and a cell of the arc, whose table may hold the same cell several times over.
static void pin(const Problem *p, int64_t top, int64_t bottom) {
    double *piece = p->array[GRID];
    const int32_t *pin_columns = p->array[PIN_COLUMNS], *pin_rows = p->array[PIN_ROWS];
    const int64_t n = p->n, first_row = p->first_row;
    const int64_t first = larger(top - 1, 0), end = smaller(bottom + 1, n);
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
    for (int64_t k = 0; k < larger(end - first, ARC_CELLS); k++) {
        double *plate = plate_of(piece, first_row, n);
        if (first + k < end) {
            plate[(first + k) * n] = WALL_HEAT;
            plate[(first + k) * n + n - 1] = 0;
        }
        if (k < ARC_CELLS && pin_rows[k] >= first && pin_rows[k] < end) {
#pragma omp atomic write
            plate[pin_rows[k] * n + pin_columns[k]] = ARC_HEAT;
        }
    }
}

static void clear_border(const Problem *p, int64_t top, int64_t bottom) {
    double *piece = p->array[NEXT];
    const int64_t n = p->n, first_row = p->first_row;
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
    for (int64_t i = 0; i < n; i++) {
        double *next = plate_of(piece, first_row, n);
        if (top == 0)
            next[i] = 0;
        if (bottom == n)
            next[(n - 1) * n + i] = 0;
        if (i >= larger(top, 1) && i < smaller(bottom, n - 1))
            next[i * n] = next[i * n + n - 1] = 0;
    }
}

// One flat loop, which also makes nonsense of the side columns until they are cleared. With
// collapse(2), a division for each cell's row and column would keep a CPU from using its vectors.
static void naive_step(const Problem *p, int steps, int64_t top, int64_t bottom) {
    const double *grid = p->array[GRID];
    double *next = p->array[NEXT];
    const int64_t n = p->n, first = (larger(top, 1) - p->first_row) * n;
    const int64_t end = (smaller(bottom, n - 1) - p->first_row) * n;
    pin(p, top, bottom);
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
    for (int64_t k = first; k < end; k++)
        next[k] = diffuse(grid[k], grid[k - n], grid[k + n], grid[k - 1], grid[k + 1]);
    clear_border(p, top, bottom);
}

void heat_naive(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++) {
        exchange_halos_during(naive_step, p, GRID, 1);
        swap_arrays(p, GRID, NEXT);
    }
}

enum { STRIP_ROWS = GPU_OR_CPU(4, 2), COLUMNS_A_THREAD = GPU_OR_CPU(1, 4096) };

// A CPU pins the cells in memory first. A GPU spares that launch, and pins what a thread has read.
enum { PINS_IN_REGISTERS = GPU_OR_CPU(true, false) };

typedef struct {
    const int32_t *row_pins, *pin_rows, *pin_columns;
    int first_row; // of the piece
} Arc;

// Bit 8c + r is set if the arc has the cell r rows below and c columns right of [top][left].
INLINE uint32_t arc_near(Arc arc, int top, int left, int rows) {
    const int first = arc.first_row + top;
    uint32_t bits = 0;
#pragma GCC unroll 1
    for (int k = arc.row_pins[first]; k < arc.row_pins[first + rows]; k++) {
        const unsigned column = arc.pin_columns[k] - left, row = arc.pin_rows[k] - first;
        bits |= column < 3 ? 1U << (8 * column + row) : 0;
    }
    return bits;
}

// Thread coarsening: makes `rows` cells of column j, from the row that `from` and `to` point at.
// All loads come first, so they are in flight together, and each cell of the column is read once. A
// border cell reads its neighbour from the next row, harmlessly.
INLINE void update_strip(const double *restrict from, double *restrict to, int n, int j, int rows,
                         uint32_t hot) {
    double column[STRIP_ROWS + 2], left[STRIP_ROWS], right[STRIP_ROWS];
    UNROLLED_FOR (int r = 0; r < rows + 2; r++)
        column[r] = hot >> (8 + r) & 1 ? ARC_HEAT : from[(r - 1) * n + j];
    UNROLLED_FOR (int r = 0; r < rows; r++) {
        const bool is_wall = PINS_IN_REGISTERS && j == 1, is_edge = PINS_IN_REGISTERS && j == n - 2;
        left[r] = is_wall ? WALL_HEAT : hot >> (1 + r) & 1 ? ARC_HEAT : from[r * n + j - 1];
        right[r] = hot >> (17 + r) & 1 ? ARC_HEAT : is_edge ? 0 : from[r * n + j + 1];
    }
    UNROLLED_FOR (int r = 0; r < rows; r++) {
        const double value = diffuse(column[r + 1], column[r], column[r + 2], left[r], right[r]);
        to[r * n + j] = j == 0 || j == n - 1 ? 0 : value;
    }
}

// Rows are numbered from the piece's first.
INLINE void update_strips(const double *grid, double *next, int n, int i, int rows, int first,
                          int end, Arc arc) {
#pragma GCC unroll 1
    for (int j = first + omp_get_thread_num(); j < end; j += team_width())
        update_strip(grid + (int64_t)i * n, next + (int64_t)i * n, n, j, rows,
                     PINS_IN_REGISTERS ? arc_near(arc, i - 1, j - 1, rows + 2) : 0);
}

INLINE void clear_columns(double *row, int first, int end) {
#pragma GCC unroll 1
    for (int j = first + omp_get_thread_num(); j < end; j += team_width())
        row[j] = 0;
}

static void step_in_strips(const Problem *p, int width, int64_t top, int64_t bottom) {
    if (!PINS_IN_REGISTERS)
        pin(p, top, bottom);
    const double *grid = p->array[GRID];
    double *next = p->array[NEXT];
    const int32_t *row_pins = p->array[ROW_PINS], *pin_rows = p->array[PIN_ROWS];
    const int32_t *pin_columns = p->array[PIN_COLUMNS];
    const int n = (int)p->n, first_row = (int)p->first_row, span = width * COLUMNS_A_THREAD;
    const int first_inner = (int)larger(top, 1) - first_row;
    const int end_inner = (int)smaller(bottom, n - 1) - first_row;
    const int64_t across = pieces_of(n, span);
    const int64_t tiles = across * larger(pieces_of(end_inner - first_inner, STRIP_ROWS), 1);
    const bool has_top = top == 0, has_bottom = bottom == n;
#pragma omp target teams distribute num_teams(team_count(tiles)) thread_limit(width)
    for (int64_t tile = 0; tile < tiles; tile++) {
#pragma omp parallel
        {
            note_team();
            const int i = first_inner + (int)(tile / across) * STRIP_ROWS;
            const int first = (int)(tile % across) * span, end = (int)smaller(first + span, n);
            const Arc arc = {row_pins, pin_rows, pin_columns, first_row};
            if (has_top && i == first_inner)
                clear_columns(next, first, end);
            if (has_bottom && i == first_inner)
                clear_columns(next + (int64_t)end_inner * n, first, end);
            if (i + STRIP_ROWS <= end_inner)
                update_strips(grid, next, n, i, STRIP_ROWS, first, end, arc);
#pragma GCC unroll 1
            for (int last = i; i + STRIP_ROWS > end_inner && last < end_inner; last++)
                update_strips(grid, next, n, last, 1, first, end, arc);
        }
    }
}

static void strips_step(const Problem *p, int steps, int64_t top, int64_t bottom) {
    step_in_strips(p, TEAM_WIDTH(p->block), top, bottom);
}

void heat_strips(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++) {
        exchange_halos_during(strips_step, p, GRID, 1);
        swap_arrays(p, GRID, NEXT);
    }
}

void heat_queued(Problem *p) {
    run_queued(heat_strips, p);
}

static void last_step(const Problem *p, int steps, int64_t top, int64_t bottom) {
    step_in_strips(p, TEAM_WIDTH(LAST_STEP_WIDTH), top, bottom);
}

void heat_in_passes(Problem *p, int most, Pass *pass) {
    for (int64_t left = p->steps; left > 0; left -= most) {
        exchange_halos_during(left == 1 ? last_step : pass, p, GRID, (int)smaller(left, most));
        swap_arrays(p, GRID, NEXT);
    }
}
