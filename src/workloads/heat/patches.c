// Temporal blocking for a small plate, which has too few tall strips to fill a GPU. A team takes a
// square tile through up to PATCH_STEPS steps, and stores all but its halo. Each thread keeps a
// patch of the tile in registers, and passes only the patch's rim through shared memory.
#include "heat.h"

#include "launch_queue.h"

enum {
    SIDE = 64, // of a tile
    ROWS = 8,
    COLUMNS = 4, // of a patch, whose cells are the bits of one word
    ACROSS = SIDE / COLUMNS,
    WIDTH = ACROSS * (SIDE / ROWS),
};

// A row holds first column 0 of every patch, then column 1, and so on, which avoids bank conflicts.
// There is room for a neighbour on every side. Whatever lies there reaches only the halo.
typedef struct {
    double cells[1 + SIDE + 1][COLUMNS][ACROSS + 4];
} Tile;

INLINE double *cell_at(Tile *tile, int row, unsigned column) {
    return &tile->cells[1 + row][column % COLUMNS][1 + column / COLUMNS];
}

// The tile's corner on the plate, and the rows that the pass is to make.
typedef struct {
    int n, top, left;
    int first_row, end_row, steps;
} Place;

typedef struct {
    double cells[ROWS][COLUMNS];
    int row, across; // its first row in the tile, and its number along that row
} Patch;

// Coalesced: neighbouring threads take neighbouring columns.
INLINE void load_tile(Tile *tile, const double *plate, Place place) {
    enum { STRIDE = WIDTH / SIDE, OWN = SIDE / STRIDE };
    const unsigned thread = omp_get_thread_num(), column = thread % SIDE;
    const int first = (int)(thread / SIDE), j = place.left + (int)column;
    const int top = (int)larger(place.first_row - place.steps, 0) - place.top - first;
    const int end = (int)smaller(place.end_row + place.steps, place.n) - place.top - first;
    const double *from = plate + (int64_t)(place.top + first) * place.n + j;
    const bool is_inner = j > 0 && j < place.n - 1;
    double held[OWN];
    UNROLLED_FOR (int k = 0; k < OWN; k++)
        held[k] = is_inner && k * STRIDE >= top && k * STRIDE < end
                      ? from[(int64_t)k * STRIDE * place.n]
                  : j == 0 ? WALL_HEAT
                           : 0;
    UNROLLED_FOR (int k = 0; k < OWN; k++)
        *cell_at(tile, first + k * STRIDE, column) = held[k];
}

INLINE void store_tile(Tile *tile, double *plate, Place place) {
    const unsigned thread = omp_get_thread_num();
    const int column = (int)(thread % SIDE), j = place.left + column, n = place.n;
    const int end = (int)smaller(SIDE - place.steps, place.end_row - place.top);
    if (column < place.steps || column >= SIDE - place.steps || j >= n)
        return;
#pragma GCC unroll 8
    for (int row = place.steps + (int)(thread / SIDE); row < end; row += WIDTH / SIDE) {
        const int i = place.top + row;
        const bool on_border = i == 0 || i == n - 1 || j == 0 || j == n - 1;
        plate[(int64_t)i * n + j] = on_border ? 0 : *cell_at(tile, row, column);
    }
}

INLINE double *own_cell(Tile *tile, const Patch *patch, int r, int c) {
    const int beside = c < 0 ? -1 : c == COLUMNS ? 1 : 0;
    return &tile->cells[1 + patch->row + r][c - beside * COLUMNS][1 + patch->across + beside];
}

// The bits of the patch's row r, or of its column c; none if the patch has no such row or column.
INLINE uint32_t row_bits(int r) {
    return (unsigned)r < ROWS ? 0xFU << r * COLUMNS : 0;
}

INLINE uint32_t column_bits(int c) {
    return (unsigned)c < COLUMNS ? 0x11111111U << c : 0;
}

INLINE uint32_t arc_bits(const int32_t *pin_rows, const int32_t *pin_columns, int first, int end,
                         int top, int left) {
    uint32_t bits = 0;
#pragma GCC unroll 4
    for (int k = first; k < end; k++)
        bits |= row_bits(pin_rows[k] - top) & column_bits(pin_columns[k] - left);
    return bits;
}

INLINE void set_cells(Patch *patch, uint32_t bits, double value) {
    UNROLLED_FOR (int k = 0; k < ROWS * COLUMNS; k++)
        if (bits >> k & 1)
            patch->cells[k / COLUMNS][k % COLUMNS] = value;
}

INLINE void share_patch(Tile *tile, const Patch *patch, bool rim_only) {
    UNROLLED_FOR (int r = 0; r < ROWS; r++)
        UNROLLED_FOR (int c = 0; c < COLUMNS; c++)
            if (!rim_only || r == 0 || r == ROWS - 1 || c == 0 || c == COLUMNS - 1)
                *own_cell(tile, patch, r, c) = patch->cells[r][c];
}

// One step, a row at a time, for all cells but those in `kept`.
INLINE void advance_patch(Tile *tile, Patch *patch, uint32_t kept) {
    double above[COLUMNS];
    UNROLLED_FOR (int c = 0; c < COLUMNS; c++)
        above[c] = *own_cell(tile, patch, -1, c);
    UNROLLED_FOR (int r = 0; r < ROWS; r++) {
        double *row = patch->cells[r], left = *own_cell(tile, patch, r, -1);
        UNROLLED_FOR (int c = 0; c < COLUMNS; c++) {
            const double below =
                r < ROWS - 1 ? patch->cells[r + 1][c] : *own_cell(tile, patch, ROWS, c);
            const double right = c < COLUMNS - 1 ? row[c + 1] : *own_cell(tile, patch, r, COLUMNS);
            const double made = diffuse(row[c], above[c], below, left, right);
            above[c] = left = row[c];
            row[c] = kept >> (r * COLUMNS + c) & 1 ? row[c] : made;
        }
    }
}

// The plate's top and bottom rows count as they lie in the first step, and are 0 after it. The last
// step makes the arc's cells too, which only the next would pin again.
INLINE void advance_tile(Tile *tile, const double *grid, double *next, Place place,
                         const int32_t *pin_columns, const int32_t *row_pins,
                         const int32_t *pin_rows) {
    const unsigned thread = omp_get_thread_num();
    Patch patch = {.row = (int)(thread / ACROSS) * ROWS, .across = (int)(thread % ACROSS)};
    const int n = place.n, top = place.top + patch.row, left = place.left + patch.across * COLUMNS;
    const int first_pin = row_pins[smaller(larger(top, 0), n)];
    const int end_pin = row_pins[smaller(larger(top + ROWS, 0), n)];
    load_tile(tile, grid, place);
    const uint32_t arc = arc_bits(pin_rows, pin_columns, first_pin, end_pin, top, left);
    const uint32_t walls = column_bits(-left) | column_bits(n - 1 - left);
    const uint32_t ends = row_bits(-top) | row_bits(n - 1 - top);
#pragma omp barrier
    UNROLLED_FOR (int k = 0; k < ROWS * COLUMNS; k++)
        patch.cells[k / COLUMNS][k % COLUMNS] = *own_cell(tile, &patch, k / COLUMNS, k % COLUMNS);
    if (arc != 0)
        set_cells(&patch, arc, ARC_HEAT);
#pragma GCC unroll 1
    for (int step = 0; step < place.steps; step++) {
        share_patch(tile, &patch, true);
#pragma omp barrier
        advance_patch(tile, &patch, step < place.steps - 1 ? arc | walls | ends : 0);
        if (step == 0 && ends != 0)
            set_cells(&patch, ends, 0);
#pragma omp barrier
    }
    share_patch(tile, &patch, false);
#pragma omp barrier
    store_tile(tile, next, place);
}

static void pass_in_patches(const Problem *p, int steps, int64_t first, int64_t end) {
    double *grid = p->array[GRID], *next = p->array[NEXT];
    const int32_t *pin_columns = p->array[PIN_COLUMNS], *row_pins = p->array[ROW_PINS];
    const int32_t *pin_rows = p->array[PIN_ROWS];
    const int64_t piece_row = p->first_row;
    const int n = (int)p->n, stored = SIDE - 2 * steps, across = (int)pieces_of(n, stored);
    const int tiles = across * (int)pieces_of(end - first, stored);
    int width = WIDTH; // not const, for REGISTERS_AT_MOST
#pragma omp target teams distribute num_teams(team_count(tiles)) thread_limit(width) \
    REGISTERS_AT_MOST(128)
    for (int t = 0; t < tiles; t++) {
        Tile tile;
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            note_team();
            const Place place = {n,
                                 (int)first + t / across * stored - steps,
                                 t % across * stored - steps,
                                 (int)first,
                                 (int)end,
                                 steps};
            advance_tile(&tile, plate_of(grid, piece_row, n), plate_of(next, piece_row, n), place,
                         pin_columns, row_pins, pin_rows);
        }
    }
}

static void make_passes(Problem *p) {
    for (int64_t left = p->steps; left > 0; left -= PATCH_STEPS) {
        exchange_halos_during(pass_in_patches, p, GRID, (int)smaller(left, PATCH_STEPS));
        swap_arrays(p, GRID, NEXT);
    }
}

void heat_patches(Problem *p) {
    run_queued(make_passes, p);
}
