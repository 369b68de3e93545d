// A least-significant-digit radix sort. Each pass is stable, and has three kernels:
//   histogram  how many keys of each digit each slice holds
//   scan       where each slice's keys of each digit begin
//   scatter    order each tile by digit in shared memory, then write it out in coalesced runs
// offsets[digit][slice] holds the counts and then the offsets; its last column, each digit's total.
#include "sort.h"

enum {
    WIDTH = TEAM_WIDTH(DIGITS),
    WARPS = WIDTH / WARP,
    OWN_KEYS = TILE / WIDTH,
    OWN_DIGITS = DIGITS / WIDTH,
};

INLINE void histogram_slice(const int32_t *keys, int length, int shift, int *counts) {
    const int thread = (int)team_thread();
    for (int digit = thread; digit < DIGITS; digit += WIDTH)
        counts[digit] = 0;
#pragma omp barrier
#pragma GCC unroll 4
    for (int v = thread; v < length / INTS; v += WIDTH) {
        const Ints several = ((const Ints *)keys)[v];
        UNROLLED_FOR (int k = 0; k < INTS; k++)
            team_increment(&counts[digit_of(several[k], shift)]);
    }
    for (int i = length - length % INTS + thread; i < length; i += WIDTH)
        team_increment(&counts[digit_of(keys[i], shift)]);
#pragma omp barrier
}

static void histogram(const int32_t *keys, int64_t n, int shift, int64_t *offsets) {
    const int64_t slices = pieces_of(n, SLICE);
#pragma omp target teams distribute num_teams(team_count(slices)) thread_limit(WIDTH)
    for (int64_t slice = 0; slice < slices; slice++) {
        int counts[DIGITS];
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            histogram_slice(keys + slice * SLICE, (int)smaller(SLICE, n - slice * SLICE), shift,
                            counts);
            for (int digit = (int)team_thread(); digit < DIGITS; digit += WIDTH)
                offsets[digit * (slices + 1) + slice] = counts[digit];
        }
    }
}

// Replaces each count by the sum of those before it. A thread takes a stretch of the row.
INLINE void scan_row(int64_t *row, int64_t slices, int64_t *stretch_totals) {
    const int thread = (int)team_thread();
    const int64_t stretch = pieces_of(slices, WIDTH), end = smaller((thread + 1) * stretch, slices);
    int64_t total = 0;
    for (int64_t slice = thread * stretch; slice < end; slice++)
        total += row[slice];
    stretch_totals[thread] = total;
#pragma omp barrier
    int64_t before = 0;
    for (int other = 0; other < thread; other++)
        before += stretch_totals[other];
    for (int64_t slice = thread * stretch; slice < end; slice++) {
        const int64_t here = row[slice];
        row[slice] = before;
        before += here;
    }
    if (thread == WIDTH - 1)
        row[slices] = before;
}

static void scan(int64_t n, int64_t *offsets) {
    const int64_t slices = pieces_of(n, SLICE);
#pragma omp target teams distribute num_teams(team_count(DIGITS)) thread_limit(WIDTH)
    for (int digit = 0; digit < DIGITS; digit++) {
        int64_t stretch_totals[WIDTH];
#pragma omp parallel
        if (team_has_width(WIDTH))
            scan_row(offsets + digit * (slices + 1), slices, stretch_totals);
    }
}

typedef struct {
    int32_t ordered[TILE];
    int counters[WARPS][DIGITS]; // each warp's counts, and then its offsets in `ordered`
    int64_t to_output[DIGITS];   // added to an offset in `ordered`, gives the offset in the output
    TeamScratch scratch;
} SharedMemory;

// Turns the warps' counts into offsets. `next` is the output's next free offset for each own digit.
INLINE void scan_digits(SharedMemory *team, int64_t next[OWN_DIGITS]) {
    const int first_digit = (int)team_thread() * OWN_DIGITS;
    int held = 0;
    for (int d = 0; d < OWN_DIGITS; d++)
        UNROLLED_FOR (int warp = 0; warp < WARPS; warp++)
            held += team->counters[warp][first_digit + d];
    int offset_in_tile = team_prefix_sum(held, &team->scratch);
    for (int d = 0; d < OWN_DIGITS; d++) {
        team->to_output[first_digit + d] = next[d] - offset_in_tile;
        UNROLLED_FOR (int warp = 0; warp < WARPS; warp++) {
            const int here = team->counters[warp][first_digit + d];
            team->counters[warp][first_digit + d] = offset_in_tile;
            offset_in_tile += here;
            next[d] += here;
        }
    }
}

// A warp takes a stretch of the tile. A short tile is filled with the greatest key, which stays
// last in every pass and is not written.
INLINE void load_keys(int32_t keys[OWN_KEYS], const int32_t *tile, int length) {
    const int first = (int)(team_thread() / WARP * WARP * OWN_KEYS + team_thread() % WARP);
    REGISTER_FOR (int k = 0; k < OWN_KEYS; k++)
        keys[k] = first + k * WARP < length ? (tile + first)[k * WARP] : INT32_MAX;
}

INLINE void order_tile(const int32_t keys[OWN_KEYS], int shift, SharedMemory *team,
                       int64_t next[OWN_DIGITS]) {
    int *counters = team->counters[team_thread() / WARP];
    int ranks[OWN_KEYS]; // among the warp's keys of the same digit
    REGISTER_FOR (int digit = 0; digit < DIGITS; digit += WARP)
        counters[digit + team_thread() % WARP] = 0;
    warp_barrier();
    REGISTER_FOR (int k = 0; k < OWN_KEYS; k++)
        ranks[k] = warp_claim(counters, digit_of(keys[k], shift), &team->scratch);
#pragma omp barrier
    scan_digits(team, next);
#pragma omp barrier
    REGISTER_FOR (int k = 0; k < OWN_KEYS; k++)
        team->ordered[counters[digit_of(keys[k], shift)] + ranks[k]] = keys[k];
}

// Neighbours in `ordered` mostly share a digit, and so are neighbours in the output too.
INLINE void write_tile(const SharedMemory *team, int length, int shift, int32_t *output) {
#pragma GCC unroll 4
    for (int i = (int)team_thread(); i < length; i += WIDTH) {
        const int32_t key = team->ordered[i];
        output[team->to_output[digit_of(key, shift)] + i] = key;
    }
}

// Where this slice's keys of the thread's own digits begin: after all keys of smaller digits.
INLINE void first_offsets(const int64_t *offsets, int64_t slices, int64_t slice, SharedMemory *team,
                          int64_t next[OWN_DIGITS]) {
    int64_t own_keys = 0;
    for (int d = 0; d < OWN_DIGITS; d++) {
        const int64_t *row = offsets + (team_thread() * OWN_DIGITS + d) * (slices + 1);
        next[d] = own_keys + row[slice];
        own_keys += row[slices];
    }
    const int64_t before = wide_prefix_sum(own_keys, &team->scratch);
    for (int d = 0; d < OWN_DIGITS; d++)
        next[d] += before;
}

// `left` counts the keys from this tile to the slice's end.
INLINE void scatter_slice(const int32_t *tile, int left, int shift, int32_t *output,
                          SharedMemory *team, int32_t keys[OWN_KEYS], int64_t next[OWN_DIGITS]) {
    for (; left > 0; left -= TILE, tile += TILE) {
        order_tile(keys, shift, team, next);
        load_keys(keys, tile + TILE, left - TILE); // in flight while this tile is written
#pragma omp barrier
        write_tile(team, left < TILE ? left : TILE, shift, output);
    }
}

static void scatter(const int32_t *keys, int64_t n, int shift, const int64_t *offsets,
                    int32_t *output) {
    const int64_t slices = pieces_of(n, SLICE);
    int width = WIDTH; // not const, for REGISTERS_AT_MOST
#pragma omp target teams distribute num_teams(team_count(slices)) thread_limit(width) \
    REGISTERS_AT_MOST(128)
    for (int64_t slice = 0; slice < slices; slice++) {
        SharedMemory team;
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            note_team();
            const int length = (int)smaller(SLICE, n - slice * SLICE);
            int32_t own_keys[OWN_KEYS];
            int64_t next[OWN_DIGITS];
            load_keys(own_keys, keys + slice * SLICE, length);
            first_offsets(offsets, slices, slice, &team, next);
            scatter_slice(keys + slice * SLICE, length, shift, output, &team, own_keys, next);
        }
    }
}

void sort_radix(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++) {
        const int32_t *from = p->array[KEYS];
        for (int pass = 0; pass < PASSES; pass++) {
            int32_t *to = p->array[pass % 2 == 0 ? SPARE : SORTED];
            histogram(from, p->n, pass * DIGIT_BITS, p->array[OFFSETS]);
            scan(p->n, p->array[OFFSETS]);
            scatter(from, p->n, pass * DIGIT_BITS, p->array[OFFSETS], to);
            from = to;
        }
    }
}
