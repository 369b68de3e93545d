// Merge-path tiles, summed from shared memory. A team takes one of tiling.h's tiles, reads its
// entries coalesced, and leaves their products in shared memory. A thread then sums each row that
// ends in the tile. What the tile holds of a row that goes on is its carry, which a second kernel
// adds to y.
//
// In column panels the same kernel runs on the copy, and adds each piece of a row to y atomically.
#include "tiling.h"

typedef struct {
    const int64_t *row_starts; // these three from the tile's first row or entry
    const int32_t *columns;
    const double *values;
    int64_t first_entry;       // rounded down to a multiple of LINE
    int skipped;               // entries before the tile's own
    int entries, rows;         // that end in it; the next one is open
    double *y, *carry;         // y from the tile's first row, or in panels the whole of it
    const int32_t *piece_rows; // from the tile's first piece, or NULL
} Tile;

// The entries of a row that lie in a tile, counted from the tile's first.
typedef struct {
    int begin, end;
    int row_of_y; // in panels
} Part;

INLINE Part part_of_row(const Tile *tile, int row) {
    if (row > tile->rows)
        return (Part){0, 0};
    const int64_t *starts = tile->row_starts + row;
    const int begin = (int)larger(starts[0] - tile->first_entry, tile->skipped);
    const int end = row < tile->rows ? (int)(starts[1] - tile->first_entry) : tile->entries;
    return (Part){begin, end,
                  tile->piece_rows && (row < tile->rows || begin < end) ? tile->piece_rows[row]
                                                                        : 0};
}

INLINE void deliver(const Tile *tile, int row, Part part, double sum) {
    if (!tile->piece_rows) {
        *(row < tile->rows ? &tile->y[row] : tile->carry) = sum;
    } else if (part.begin < part.end) {
#pragma omp atomic
        tile->y[part.row_of_y] += sum;
    }
}

// On a GPU.

typedef struct {
    double products[GPU_OR_CPU(TILE, 1)];
    double run_sums[TILE_WIDTH]; // of PER_THREAD products each
} Shared;

// Each loop asks for all its loads before any is used, so their latencies overlap.
INLINE void stage_products(const Tile *tile, const double *x, int thread, Shared *shared) {
    const int32_t *own_columns = tile->columns + thread;
    const double *own_values = tile->values + thread;
    const int left = tile->entries - thread;
    uint32_t columns[PER_THREAD];
    double products[PER_THREAD];
    REGISTER_FOR (int e = 0; e < PER_THREAD; e++)
        columns[e] = e * TILE_WIDTH < left ? own_columns[e * TILE_WIDTH] : 0;
    REGISTER_FOR (int e = 0; e < PER_THREAD; e++)
        products[e] = e * TILE_WIDTH < left ? own_values[e * TILE_WIDTH] : 0;
    REGISTER_FOR (int e = 0; e < PER_THREAD; e++)
        products[e] *= x[columns[e]];
    REGISTER_FOR (int e = 0; e < PER_THREAD; e++)
        shared->products[e * TILE_WIDTH + thread] = products[e];
}

INLINE void sum_run(int run, Shared *shared) {
    double sum = 0;
    REGISTER_FOR (int e = 0; e < PER_THREAD; e++)
        sum += shared->products[run * PER_THREAD + e];
    shared->run_sums[run] = sum;
}

INLINE double sum_of(const double *terms, int begin, int end) {
    double sum = 0;
#pragma GCC unroll 2
    for (int k = begin; k < end; k++)
        sum += terms[k];
    return sum;
}

// The whole runs of a row are summed already, so a long row does not hold up its team.
INLINE double sum_staged(const Shared *shared, Part part) {
    const int first_run = (part.begin + PER_THREAD - 1) / PER_THREAD;
    const int last_run = part.end / PER_THREAD;
    if (first_run >= last_run)
        return sum_of(shared->products, part.begin, part.end);
    return sum_of(shared->products, part.begin, first_run * PER_THREAD) +
           sum_of(shared->run_sums, first_run, last_run) +
           sum_of(shared->products, last_run * PER_THREAD, part.end);
}

// A team that is narrower than was asked for stages its products one by one.
INLINE void multiply_staged(const Tile *tile, const double *x, Shared *shared) {
    const int thread = omp_get_thread_num(), width = team_width();
    Part part = part_of_row(tile, thread); // asked for early, to arrive with the entries
    if (width == TILE_WIDTH)
        stage_products(tile, x, thread, shared);
    else
#pragma GCC unroll 1
        for (int k = thread; k < TILE; k += width)
            shared->products[k] = k < tile->entries ? tile->values[k] * x[tile->columns[k]] : 0;
#pragma omp barrier
#pragma GCC unroll 1
    for (int run = thread; run < TILE_WIDTH; run += width)
        sum_run(run, shared);
#pragma omp barrier
    for (int row = thread; row <= tile->rows; row += width, part = part_of_row(tile, row))
        deliver(tile, row, part, sum_staged(shared, part));
}

// On a CPU, whose one thread a team reads in order anyway, and so multiplies as it sums.

INLINE double dot(const int32_t *columns, const double *values, const double *x, int64_t begin,
                  int64_t end) {
    double sum = 0;
    for (int64_t k = begin; k < end; k++)
        sum += values[k] * x[columns[k]];
    return sum;
}

// Only the first and the last row of a tile may be cut, and need the work of finding their parts.
INLINE void multiply_in_order(const Tile *tile, const double *x) {
    const int32_t *columns = tile->columns - tile->first_entry;
    const double *values = tile->values - tile->first_entry;
    for (int row = 0; row <= tile->rows; row++) {
        for (; !tile->piece_rows && row > 0 && row < tile->rows; row++)
            tile->y[row] =
                dot(columns, values, x, tile->row_starts[row], tile->row_starts[row + 1]);
        const Part part = part_of_row(tile, row);
        deliver(tile, row, part, dot(tile->columns, tile->values, x, part.begin, part.end));
    }
}

static void multiply_tiles(const Problem *p, const Tiling *tiling) {
    const bool in_panels = in_column_panels(p);
    const int64_t *row_starts = p->array[in_panels ? PANEL_STARTS : ROW_STARTS];
    const int32_t *columns = p->array[in_panels ? PANEL_INDICES : COLUMNS];
    const int64_t entries = p->length[ENTRY_COUNT];
    const double *values = p->array[in_panels ? PANEL_VALUES : VALUES], *x = p->array[X];
    double *y = p->array[Y], *carries = p->array[CARRIES];
    const int tiles = (int)tiling->tiles, teams = team_count(tiles);
    int width = TILE_WIDTH; // given a constant, the assembler takes many more registers
#pragma omp target teams distribute num_teams(teams) thread_limit(width)
    for (int t = 0; t < tiles; t++) {
        Shared shared;
#pragma omp parallel
        {
            note_team();
            const Cut from = tiling->cuts[t], to = tiling->cuts[t + 1];
            const int64_t first = from.entry & -LINE;
            const Tile tile = {.row_starts = row_starts + from.row,
                               .columns = columns + first,
                               .values = values + first,
                               .first_entry = first,
                               .skipped = (int)(from.entry - first),
                               .entries = (int)(to.entry - first),
                               .rows = (int)(to.row - from.row),
                               .y = in_panels ? y : y + from.row,
                               .carry = &carries[t],
                               .piece_rows = in_panels ? columns + entries + from.row : NULL};
            if (GPU_OR_CPU(true, false))
                multiply_staged(&tile, x, &shared);
            else
                multiply_in_order(&tile, x);
        }
    }
}

// The last tile ends with the last row, and carries nothing.
static void add_carries(const Problem *p, const Tiling *tiling) {
    const double *carries = p->array[CARRIES];
    double *y = p->array[Y];
    const int count = (int)tiling->tiles - 1;
    const int teams = team_count(GPU_OR_CPU(pieces_of(count, TILE_WIDTH), 1));
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(TILE_WIDTH)
    for (int t = 0; t < count; t++)
        if (carries[t] != 0) {
#pragma omp atomic
            y[tiling->cuts[t + 1].row] += carries[t];
        }
}

static void clear_y(const Problem *p) {
    double *y = p->array[Y];
    const int64_t rows = p->length[ROW_COUNT];
    const int teams = team_count(pieces_of(rows, 16 * TILE_WIDTH));
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(TILE_WIDTH)
    for (int64_t row = 0; row < rows; row++)
        y[row] = 0;
}

// Whether the rows are even enough for naive. Tiles take about a third longer on a CPU, since each
// starts a parallel region, and they need a second launch. So they pay only for very uneven rows.
static bool rows_are_balanced(const Problem *p) {
    enum { ENTRIES_IN_A_LAUNCH = 8192 };
    const int64_t *row_starts = p->array[ROW_STARTS], rows = p->length[ROW_COUNT];
    const int threads = host_threads();
    for (int t = 0; t < threads; t++) {
        const int64_t own = row_starts[rows * (t + 1) / threads] - row_starts[rows * t / threads];
        if (3 * (own - ENTRIES_IN_A_LAUNCH) * threads > 4 * row_starts[rows])
            return false;
    }
    return true;
}

void csr_tuned_product(Problem *p) {
    // Balance is all that tiles give a CPU.
    if (GPU_OR_CPU(false, true) && !in_column_panels(p) && rows_are_balanced(p)) {
        note_fallback("naive");
        csr_naive_product(p);
        return;
    }
    const Tiling *tiling = p->array[TILING];
    for (int64_t step = 0; step < p->steps; step++) {
        if (in_column_panels(p))
            clear_y(p);
        multiply_tiles(p, tiling);
        if (!in_column_panels(p) && tiling->cuts_within_rows > 0)
            add_carries(p, tiling);
    }
}
