// Loop unrolling with a deferred escape test. An orbit that has left never comes back (infinity and
// NaN count as outside), so one test after a batch of iterations is enough. Batches start short,
// since most orbits leave early; the one in which an orbit leaves is searched by bisection.
//
//   try 4, 4, 12, 96, 96, ... until one fails; then 48, 24, 12, 6 within it; then one at a time
#include "fractal.h"

// A thread follows PIXELS neighbours at once. A warp takes a squarish patch of a tile, whose orbits
// are more alike than a row's, so that its lanes diverge less.
enum {
    PIXELS = GPU_OR_CPU(1, 4 * DOUBLES),
    PATCH_COLUMNS = GPU_OR_CPU(8, PIXELS),
    TILE_ROWS = 8,
    TILE_COLUMNS = GPU_OR_CPU(64, 128),
    LONG = GPU_OR_CPU(96, 24), // batches
    SHORTEST = 6,
};

typedef struct {
    double x[PIXELS], y[PIXELS];
} Orbits;

typedef struct {
    Orbits z; // all inside, after `made` iterations
    double re, half_im[PIXELS];
    int made, most; // the count of one of them is `most` or less
} Search;

// The same as `iterate`. Here y feeds two instructions in a row, so a GPU reads it from the
// register file only once; an fma that must read three registers takes a cycle longer.
INLINE void iterate_by_halves(double *x, double *y, double re, double half_im) {
    const double rest = fma(-*y, *y, re), half_y = fma(*x, *y, half_im);
    *x = fma(*x, *x, rest);
    *y = half_y + half_y;
}

// Halving is exact, and so leaves the roundings as they are, unless something is subnormal. A sum
// of multiples of such numbers is 0 or far from that.
static bool can_halve(double number) {
    return number == 0 || fabs(number) > 0x1p-840;
}

Fallback fractal_tuned_fallback(const Problem *p) {
    const bool is_exact = can_halve(p->option[BOTTOM]) && can_halve(p->option[SPAN] / (double)p->n);
    return (Fallback){is_exact ? NULL : "naive"};
}

INLINE bool all_inside(const Orbits *z) {
    int64_t inside = 0;
    LANE_FOR (int k = 0; k < PIXELS; k++)
        inside += is_inside(z->x[k], z->y[k]);
    return inside == PIXELS;
}

INLINE bool try_batch(Search *search, int batch) {
    if (search->most - search->made < batch)
        return false;
    Orbits ahead = search->z;
    UNROLLED_FOR (int b = 0; b < batch; b++)
        LANE_FOR (int k = 0; k < PIXELS; k++)
            iterate_by_halves(&ahead.x[k], &ahead.y[k], search->re, search->half_im[k]);
    if (!all_inside(&ahead)) {
        search->most = search->made + batch - 1;
        return false;
    }
    search->z = ahead;
    search->made += batch;
    return true;
}

INLINE void count_iterations(int64_t counts[PIXELS], Search search, int limit) {
    search.most = limit;
    // NOLINTNEXTLINE(misc-redundant-expression): each call goes on from the one before
    if (try_batch(&search, 4) && try_batch(&search, 4) && try_batch(&search, 12))
#pragma GCC unroll 1
        while (try_batch(&search, LONG)) {
        }
    UNROLLED_FOR (int batch = LONG / 2; batch >= SHORTEST; batch /= 2)
        try_batch(&search, batch);
    LANE_FOR (int k = 0; k < PIXELS; k++)
        counts[k] = search.made;
    Orbits *z = &search.z;
#pragma GCC unroll 1
    for (; search.made < limit; search.made++) {
        int64_t inside = 0;
        LANE_FOR (int k = 0; k < PIXELS; k++) {
            const int64_t stays = is_inside(z->x[k], z->y[k]);
            counts[k] += stays;
            inside |= stays;
            iterate_by_halves(&z->x[k], &z->y[k], search.re, search.half_im[k]);
        }
        if (!inside)
            break;
    }
}

typedef struct {
    double left, bottom, pitch;
    int first_row, rows, n, limit;
} Window;

INLINE void count_tile(int32_t *counts, Window window, int first_i, int first_j) {
#pragma GCC unroll 1
    for (unsigned at = omp_get_thread_num() * PIXELS; at < TILE_ROWS * TILE_COLUMNS;
         at += team_width() * PIXELS) {
        const int i = first_i + at / PATCH_COLUMNS % TILE_ROWS;
        const int j =
            first_j + at / (PATCH_COLUMNS * TILE_ROWS) * PATCH_COLUMNS + at % PATCH_COLUMNS;
        if (i >= window.rows || j >= window.n)
            continue;
        Search search = {.re = fma(window.first_row + i, window.pitch, window.left)};
        LANE_FOR (int k = 0; k < PIXELS; k++)
            search.half_im[k] = fma(j + k, window.pitch, window.bottom) / 2;
        int64_t found[PIXELS];
        count_iterations(found, search, window.limit);
        for (int k = 0; k < PIXELS && j + k < window.n; k++)
            counts[(int64_t)i * window.n + j + k] = (int32_t)found[k];
    }
}

void fractal_tuned(Problem *p) {
    int32_t *counts = p->array[COUNTS];
    const int n = (int)p->n, limit = (int)p->option[ITERATIONS];
    const int first_row = (int)p->first_row, rows = (int)p->rows;
    const double left = p->option[LEFT], bottom = p->option[BOTTOM], pitch = p->option[SPAN] / n;
    const int across = (int)pieces_of(n, TILE_COLUMNS),
              tiles = across * (int)pieces_of(rows, TILE_ROWS);
    for (int64_t step = 0; step < p->steps; step++) {
        // Tiles differ greatly in work, so for load balance they are dealt out in turn.
#pragma omp target teams distribute dist_schedule(static, 1) num_teams(team_count(tiles)) \
    thread_limit(TEAM_WIDTH(p->block))
        for (int tile = 0; tile < tiles; tile++) {
#pragma omp parallel
            {
                note_team();
                count_tile(counts, (Window){left, bottom, pitch, first_row, rows, n, limit},
                           tile / across * TILE_ROWS, tile % across * TILE_COLUMNS);
            }
        }
    }
}
