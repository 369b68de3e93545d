// A least-significant-digit radix sort. Each pass is stable, and has three kernels:
//   count    how many keys of each digit each slice holds
//   place    where each slice's keys of each digit begin
//   scatter  order each tile by digit in team memory, then write it out in runs
// places[digit][slice] holds the counts and then the places; its last column, each digit's total.
#include "sort.h"

enum {
    WIDTH = TEAM_WIDTH(DIGITS),
    WARPS = WIDTH / WARP,
    OWN_KEYS = TILE / WIDTH,
    OWN_DIGITS = DIGITS / WIDTH,
};

// Flipping the sign bit puts negative keys first.
INLINE int digit_of(int32_t key, int shift) {
    return (int)((((uint32_t)key ^ 0x80000000U) >> shift) % DIGITS);
}

INLINE void count_slice(const int32_t *keys, int length, int shift, int *counts) {
    const int thread = omp_get_thread_num();
    for (int digit = thread; digit < DIGITS; digit += WIDTH)
        counts[digit] = 0;
#pragma omp barrier
#pragma GCC unroll 4
    for (int v = thread; v < length / INTS; v += WIDTH) {
        const Ints several = ((const Ints *)keys)[v];
        UNROLL for (int k = 0; k < INTS; k++)
            team_increment(&counts[digit_of(several[k], shift)]);
    }
    for (int i = length - length % INTS + thread; i < length; i += WIDTH)
        team_increment(&counts[digit_of(keys[i], shift)]);
#pragma omp barrier
}

static void count(const int32_t *keys, int64_t n, int shift, int64_t *places) {
    const int64_t slices = pieces_of(n, SLICE);
#pragma omp target teams distribute num_teams(team_count(slices)) thread_limit(WIDTH)
    for (int64_t slice = 0; slice < slices; slice++) {
        int counts[DIGITS];
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            count_slice(keys + slice * SLICE, (int)smaller(SLICE, n - slice * SLICE), shift, counts);
            for (int digit = omp_get_thread_num(); digit < DIGITS; digit += WIDTH)
                places[digit * (slices + 1) + slice] = counts[digit];
        }
    }
}

// Replaces each count by the sum of those before it. A thread takes a stretch of the row.
INLINE void place_row(int64_t *row, int64_t slices, int64_t *stretch_totals) {
    const int thread = omp_get_thread_num();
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

static void place(int64_t n, int64_t *places) {
    const int64_t slices = pieces_of(n, SLICE);
#pragma omp target teams distribute num_teams(team_count(DIGITS)) thread_limit(WIDTH)
    for (int digit = 0; digit < DIGITS; digit++) {
        int64_t stretch_totals[WIDTH];
#pragma omp parallel
        if (team_has_width(WIDTH))
            place_row(places + digit * (slices + 1), slices, stretch_totals);
    }
}

typedef struct {
    int32_t ordered[TILE];
    int counters[WARPS][DIGITS]; // each warp's counts, and then its places in `ordered`
    int64_t to_output[DIGITS];   // added to a place in `ordered`, gives the place in the output
    TeamScratch scratch;
} TeamMemory;

// Turns the warps' counts into places. `next` is the output's next free place for each own digit.
INLINE void place_digits(TeamMemory *team, int64_t next[OWN_DIGITS]) {
    const int first_digit = omp_get_thread_num() * OWN_DIGITS;
    int held = 0;
    for (int d = 0; d < OWN_DIGITS; d++)
        UNROLL for (int warp = 0; warp < WARPS; warp++)
            held += team->counters[warp][first_digit + d];
    int place_in_tile = team_prefix_sum(held, &team->scratch);
    for (int d = 0; d < OWN_DIGITS; d++) {
        team->to_output[first_digit + d] = next[d] - place_in_tile;
        UNROLL for (int warp = 0; warp < WARPS; warp++) {
            const int here = team->counters[warp][first_digit + d];
            team->counters[warp][first_digit + d] = place_in_tile;
            place_in_tile += here;
            next[d] += here;
        }
    }
}

// A short tile is filled with the greatest key, which stays last in every pass and is not written.
INLINE void scatter_tile(const int32_t *tile, int length, int shift, int32_t *output, TeamMemory *team, int64_t next[OWN_DIGITS]) {
    const int thread = omp_get_thread_num(), warp = thread / WARP;
    const int first = warp * WARP * OWN_KEYS + thread % WARP;
    int32_t keys[OWN_KEYS];
    int ranks[OWN_KEYS]; // among the warp's keys of the same digit
    IN_REGISTERS for (int k = 0; k < OWN_KEYS; k++)
        keys[k] = first + k * WARP < length ? tile[first + k * WARP] : INT32_MAX;
    for (int digit = thread % WARP; digit < DIGITS; digit += WARP)
        team->counters[warp][digit] = 0;
#pragma omp barrier
    IN_REGISTERS for (int k = 0; k < OWN_KEYS; k++)
        ranks[k] = warp_claim(team->counters[warp], digit_of(keys[k], shift), &team->scratch);
#pragma omp barrier
    place_digits(team, next);
#pragma omp barrier
    IN_REGISTERS for (int k = 0; k < OWN_KEYS; k++)
        team->ordered[team->counters[warp][digit_of(keys[k], shift)] + ranks[k]] = keys[k];
#pragma omp barrier
    IN_REGISTERS for (int k = 0; k < OWN_KEYS; k++) {
        const int i = k * WIDTH + thread;
        const int32_t key = team->ordered[i];
        if (i < length)
            output[team->to_output[digit_of(key, shift)] + i] = key;
    }
}

// Where this slice's keys of the thread's own digits begin: after all keys of smaller digits.
INLINE void first_places(const int64_t *places, int64_t slices, int64_t slice, TeamMemory *team, int64_t next[OWN_DIGITS]) {
    const int first_digit = omp_get_thread_num() * OWN_DIGITS;
    int64_t *totals = team->to_output; // not yet in use
    for (int d = 0; d < OWN_DIGITS; d++) {
        next[d] = places[(first_digit + d) * (slices + 1) + slice];
        totals[first_digit + d] = places[(first_digit + d) * (slices + 1) + slices];
    }
#pragma omp barrier
    int64_t smaller_keys = 0;
    for (int digit = 0; digit < first_digit; digit++)
        smaller_keys += totals[digit];
    for (int d = 0; d < OWN_DIGITS; d++) {
        next[d] += smaller_keys;
        smaller_keys += totals[first_digit + d];
    }
}

static void scatter(const int32_t *keys, int64_t n, int shift, const int64_t *places, int32_t *output) {
    const int64_t slices = pieces_of(n, SLICE);
#pragma omp target teams distribute num_teams(team_count(slices)) thread_limit(WIDTH)
    for (int64_t slice = 0; slice < slices; slice++) {
        TeamMemory team;
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            note_team();
            int64_t next[OWN_DIGITS];
            first_places(places, slices, slice, &team, next);
            for (int64_t first = slice * SLICE; first < smaller((slice + 1) * SLICE, n); first += TILE)
                scatter_tile(keys + first, (int)smaller(TILE, n - first), shift, output, &team, next);
        }
    }
}

void sort_radix(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++) {
        const int32_t *from = p->array[KEYS];
        for (int pass = 0; pass < PASSES; pass++) {
            int32_t *to = p->array[pass % 2 == 0 ? SPARE : SORTED];
            count(from, p->n, pass * DIGIT_BITS, p->array[PLACES]);
            place(p->n, p->array[PLACES]);
            scatter(from, p->n, pass * DIGIT_BITS, p->array[PLACES], to);
            from = to;
        }
    }
}
