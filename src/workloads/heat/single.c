// The variants that make one step in each pass over memory.
#include "heat.h"

// The rows [top, bottom), and the one on either side that a step for them reads.
static void pin(const Problem *p, int64_t top, int64_t bottom) {
    double *piece = p->array[GRID];
    const int32_t *pin_columns = p->array[PIN_COLUMNS], *row_pins = p->array[ROW_PINS];
    const int64_t n = p->n, first_row = p->first_row;
    const int64_t first = larger(top - 1, 0), end = smaller(bottom + 1, n);
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
    for (int64_t i = first; i < end; i++) {
        double *row = plate_of(piece, first_row, n) + i * n;
        row[0] = WALL_HEAT;
        row[n - 1] = 0;
        for (int k = row_pins[i]; k < row_pins[i + 1]; k++)
            row[pin_columns[k]] = ARC_HEAT;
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

// Thread coarsening: makes `rows` cells of column j. All loads come first, so they are in flight
// together, and each cell of the column is read once. A border cell reads its neighbour from the
// next row, harmlessly.
INLINE void update_strip(const double *restrict grid, double *restrict next, int64_t n, int64_t top,
                         int64_t j, int rows) {
    double column[STRIP_ROWS + 2], left[STRIP_ROWS], right[STRIP_ROWS];
    const int64_t at = top * n + j;
    UNROLLED_FOR (int r = 0; r < rows + 2; r++)
        column[r] = grid[at + (r - 1) * n];
    UNROLLED_FOR (int r = 0; r < rows; r++) {
        left[r] = grid[at + r * n - 1];
        right[r] = grid[at + r * n + 1];
    }
    UNROLLED_FOR (int r = 0; r < rows; r++) {
        const double value = diffuse(column[r + 1], column[r], column[r + 2], left[r], right[r]);
        next[at + r * n] = j == 0 || j == n - 1 ? 0 : value;
    }
}

INLINE void clear_columns(double *row, int64_t first, int64_t end) {
#pragma GCC unroll 1
    for (int64_t j = first + omp_get_thread_num(); j < end; j += team_width())
        row[j] = 0;
}

// Here rows are numbered from the piece's first.
static void step_in_strips(const Problem *p, int width, int64_t top, int64_t bottom) {
    pin(p, top, bottom);
    const double *grid = p->array[GRID];
    double *next = p->array[NEXT];
    const int64_t n = p->n, span = (int64_t)width * COLUMNS_A_THREAD, across = pieces_of(n, span);
    const int64_t first_inner = larger(top, 1) - p->first_row;
    const int64_t end_inner = smaller(bottom, n - 1) - p->first_row;
    const int64_t tiles = across * larger(pieces_of(end_inner - first_inner, STRIP_ROWS), 1);
    const bool has_top = top == 0, has_bottom = bottom == n;
#pragma omp target teams distribute num_teams(team_count(tiles)) thread_limit(width)
    for (int64_t tile = 0; tile < tiles; tile++) {
#pragma omp parallel
        {
            note_team();
            const int64_t i = first_inner + tile / across * STRIP_ROWS,
                          first = tile % across * span;
            const int rows = (int)smaller(STRIP_ROWS, end_inner - i);
            const int64_t end = smaller(first + span, n);
            if (has_top && i == first_inner)
                clear_columns(next, first, end);
            if (has_bottom && i == first_inner)
                clear_columns(next + end_inner * n, first, end);
#pragma GCC unroll 1
            for (int64_t j = first + omp_get_thread_num(); rows == STRIP_ROWS && j < end;
                 j += team_width())
                update_strip(grid, next, n, i, j, STRIP_ROWS);
            for (int r = 0; rows < STRIP_ROWS && r < rows; r++) // the last rows
#pragma GCC unroll 1
                for (int64_t j = first + omp_get_thread_num(); j < end; j += team_width())
                    update_strip(grid, next, n, i + r, j, 1);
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

static void last_step(const Problem *p, int steps, int64_t top, int64_t bottom) {
    step_in_strips(p, TEAM_WIDTH(LAST_STEP_WIDTH), top, bottom);
}

void heat_in_passes(Problem *p, int most, Pass *pass) {
    for (int64_t left = p->steps; left > 0; left -= most) {
        exchange_halos_during(left == 1 ? last_step : pass, p, GRID, (int)smaller(left, most));
        swap_arrays(p, GRID, NEXT);
    }
}
