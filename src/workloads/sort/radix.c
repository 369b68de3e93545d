// A least-significant-digit radix sort. Each pass is stable, and has three kernels:
//   histogram  how many keys of each digit each slice holds
//   scan       where each slice's keys of each digit begin
//   scatter    order each tile by digit in shared memory, then write it out in coalesced runs
// offsets[digit][slice] holds the counts and then the offsets; its last column, each digit's total.
#include "sort.h"

#include "shared_atomics.h"

enum { WIDTH = TEAM_WIDTH(DIGITS), WARPS = WIDTH / WARP, OWN_KEYS = TILE / WIDTH };

// A round for each thread of a GPU's team, or more if the team is narrower than was asked for.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define FOR_OWN_DIGITS(digit)                                                        \
    _Pragma("GCC unroll 1") for (int digit = omp_get_thread_num(); (digit) < DIGITS; \
                                 (digit) += team_width())
// NOLINTEND(bugprone-macro-parentheses)

// An exclusive scan of a number for each digit, in two levels: within blocks, and then over them.
enum { BLOCK = 16, BLOCKS = DIGITS / BLOCK };

typedef struct {
    int64_t numbers[BLOCKS][BLOCK + 1]; // padded, against bank conflicts
    int64_t totals[BLOCKS];
} Scan;

INLINE int64_t *scan_number(Scan *scan, unsigned digit) {
    return &scan->numbers[digit / BLOCK][digit % BLOCK];
}

INLINE void scan_blocks(Scan *scan) {
#pragma omp barrier
#pragma GCC unroll 1
    for (int block = omp_get_thread_num(); block < BLOCKS; block += team_width()) {
        int64_t total = 0;
        UNROLLED_FOR (int k = 0; k < BLOCK; k++) {
            const int64_t number = scan->numbers[block][k];
            scan->numbers[block][k] = total;
            total += number;
        }
        scan->totals[block] = total;
    }
#pragma omp barrier
}

INLINE int64_t sum_before(Scan *scan, int digit) {
    int64_t sum = *scan_number(scan, digit);
    UNROLLED_FOR (int block = 0; block < BLOCKS - 1; block++)
        sum += block < digit / BLOCK ? scan->totals[block] : 0;
    return sum;
}

INLINE void count_slice(const int32_t *keys, int length, int shift, int *counts) {
    enum { IN_FLIGHT = GPU_OR_CPU(4, 1) };
    const int thread = omp_get_thread_num(), width = team_width();
    const int round = IN_FLIGHT * INTS * width;
    FOR_OWN_DIGITS(digit)
    counts[digit] = 0;
#pragma omp barrier
    int first = 0;
    for (; first <= length - round; first += round) {
        Ints several[IN_FLIGHT];
        UNROLLED_FOR (int f = 0; f < IN_FLIGHT; f++)
            several[f] = ((const Ints *)(keys + first))[f * width + thread];
        UNROLLED_FOR (int k = 0; k < IN_FLIGHT * INTS; k++)
            team_increment(&counts[digit_of(several[k / INTS][k % INTS], shift)]);
    }
    for (int i = first + thread; i < length; i += width)
        team_increment(&counts[digit_of(keys[i], shift)]);
#pragma omp barrier
}

static void count_slices(const int32_t *keys, int64_t n, int shift, int64_t *offsets) {
    const int64_t slices = pieces_of(n, SLICE);
#pragma omp target teams distribute num_teams(team_count(slices)) thread_limit(WIDTH)
    for (int64_t slice = 0; slice < slices; slice++) {
        int counts[DIGITS];
#pragma omp parallel
        {
            count_slice(keys + slice * SLICE, (int)smaller(SLICE, n - slice * SLICE), shift,
                        counts);
            FOR_OWN_DIGITS(digit)
            offsets[digit * (slices + 1) + slice] = counts[digit];
        }
    }
}

// Replaces each count by the sum of those before it. The row is cut into DIGITS stretches.
INLINE void scan_row(int64_t *row, int64_t slices, Scan *scan) {
    const int64_t stretch = pieces_of(slices, DIGITS);
    FOR_OWN_DIGITS(s) {
        int64_t total = 0;
        for (int64_t slice = s * stretch; slice < smaller((s + 1) * stretch, slices); slice++)
            total += row[slice];
        *scan_number(scan, s) = total;
    }
    scan_blocks(scan);
    for (int s = omp_get_thread_num(); s * stretch < slices; s += team_width()) {
        const int64_t end = smaller((s + 1) * stretch, slices);
        int64_t before = sum_before(scan, s);
        for (int64_t slice = s * stretch; slice < end; slice++) {
            const int64_t here = row[slice];
            row[slice] = before;
            before += here;
        }
        if (end == slices)
            row[slices] = before;
    }
}

static void scan_rows(int64_t n, int64_t *offsets) {
    const int64_t slices = pieces_of(n, SLICE);
#pragma omp target teams distribute num_teams(team_count(DIGITS)) thread_limit(WIDTH)
    for (int digit = 0; digit < DIGITS; digit++) {
        Scan room;
#pragma omp parallel
        scan_row(offsets + digit * (slices + 1), slices, &room);
    }
}

typedef struct {
    int32_t ordered[TILE];
    int counters[WARPS][DIGITS]; // each warp's counts, and then its next indices in `ordered`
    int64_t next_free[DIGITS];   // in the output
    int64_t to_output[DIGITS];   // added to an index in `ordered`, gives the index in the output
    Scan scan;
    int shift; // read again after a barrier, it stops all digits being kept in registers
    int disorders;
} SharedMemory;

// Turns the warps' counts into indices.
INLINE void index_digits(SharedMemory *team) {
#pragma omp barrier
    FOR_OWN_DIGITS(digit) {
        int count = 0;
        UNROLLED_FOR (int warp = 0; warp < WARPS; warp++)
            count += team->counters[warp][digit];
        *scan_number(&team->scan, digit) = count;
    }
    scan_blocks(&team->scan);
    FOR_OWN_DIGITS(digit) {
        int index = (int)sum_before(&team->scan, digit);
        const int64_t to_output = team->next_free[digit] - index;
        UNROLLED_FOR (int warp = 0; warp < WARPS; warp++) {
            const int count = team->counters[warp][digit];
            team->counters[warp][digit] = index;
            index += count;
        }
        team->to_output[digit] = to_output;
        team->next_free[digit] = to_output + index;
    }
#pragma omp barrier
}

INLINE void clear_counters(SharedMemory *team) {
    FOR_OWN_DIGITS(digit)
    UNROLLED_FOR (int warp = 0; warp < WARPS; warp++)
        team->counters[warp][digit] = 0;
#pragma omp barrier
}

// A warp takes a stretch of the tile, in rounds of one key a lane. This is a thread's first.
INLINE int first_key(void) {
    const unsigned thread = omp_get_thread_num();
    return (int)(thread / WARP * WARP * OWN_KEYS + thread % WARP);
}

// Each key takes its index with one atomic. So keys keep their order, but for those of one round,
// which write_and_mend sees to.
INLINE void order_tile(const int32_t *tile, int length, SharedMemory *team) {
    const int warp = omp_get_thread_num() / WARP;
    const int lanes = (int)smaller(WARP, team_width() - warp * WARP);
    const int end = (int)smaller(length, first_key() + lanes * OWN_KEYS);
    clear_counters(team);
#pragma GCC unroll 1
    for (int i = first_key(); i < end; i += lanes)
        team_increment(&team->counters[warp][digit_of(tile[i], team->shift)]);
    index_digits(team);
#pragma GCC unroll 1
    for (int i = first_key(); i < end; i += lanes)
        team->ordered[team_fetch_increment(&team->counters[warp][digit_of(tile[i], team->shift)])] =
            tile[i];
}

// The same for a whole tile on a GPU, with the keys in registers and many accesses in flight.
INLINE void order_whole_tile(const int32_t *tile, SharedMemory *team) {
    enum { HELD = GPU_OR_CPU(OWN_KEYS, 1), BATCH = GPU_OR_CPU(8, 1) };
    int *counters = team->counters[(unsigned)omp_get_thread_num() / WARP];
    int32_t keys[HELD];
    REGISTER_FOR (int k = 0; k < HELD; k++)
        keys[k] = (tile + first_key())[k * WARP];
    clear_counters(team);
    int shift = team->shift;
    REGISTER_FOR (int k = 0; k < HELD; k++)
        team_increment(&counters[digit_of(keys[k], shift)]);
    index_digits(team);
    shift = team->shift;
    REGISTER_FOR (int batch = 0; batch < HELD; batch += BATCH) {
        int indices[BATCH];
        UNROLLED_FOR (int b = 0; b < BATCH; b++)
            indices[b] = team_fetch_increment(&counters[digit_of(keys[batch + b], shift)]);
        UNROLLED_FOR (int b = 0; b < BATCH; b++)
            team->ordered[indices[b]] = keys[batch + b];
    }
}

// Neighbours in `ordered` mostly share a digit, and so are neighbours in the output too.
INLINE void write_runs(SharedMemory *team, int length, int shift, int32_t *output) {
    bool disorder = false;
#pragma GCC unroll 8
    for (int i = omp_get_thread_num(); i < length; i += team_width()) {
        const int32_t key = team->ordered[i];
        disorder |= is_unstable(team->ordered[i - (i > 0)], key, shift);
        output[team->to_output[digit_of(key, shift)] + i] = key;
    }
    if (disorder)
        team_increment(&team->disorders);
#pragma omp barrier
}

// NVIDIA's cards serve a warp's atomics in the order of its lanes, but nothing promises that. Where
// it was not so, rounds of odd-even transposition mend the tile, and it is written again.
INLINE void write_and_mend(SharedMemory *team, int length, int shift, int32_t *output) {
    for (write_runs(team, length, shift, output); team->disorders > 0;
         write_runs(team, length, shift, output)) {
        for (int parity = 0; parity < 2; parity++) {
#pragma GCC unroll 1
            for (int i = 2 * omp_get_thread_num() + parity; i < length - 1; i += 2 * team_width())
                if (is_unstable(team->ordered[i], team->ordered[i + 1], shift))
                    swap_neighbours(&team->ordered[i]);
#pragma omp barrier
            if (parity == 0 && omp_get_thread_num() == 0)
                team->disorders = 0;
        }
    }
}

// Where this slice's keys of each digit begin: after all keys of smaller digits.
INLINE void start_slice(const int64_t *offsets, int64_t slices, int64_t slice, int shift,
                        SharedMemory *team) {
    FOR_OWN_DIGITS(digit) {
        *scan_number(&team->scan, digit) = offsets[digit * (slices + 1) + slices];
        team->next_free[digit] = offsets[digit * (slices + 1) + slice];
    }
    if (omp_get_thread_num() == 0) {
        team->shift = shift;
        team->disorders = 0;
    }
    scan_blocks(&team->scan);
    FOR_OWN_DIGITS(digit)
    team->next_free[digit] += sum_before(&team->scan, digit);
}

// A narrower team takes shorter tiles.
INLINE void scatter_slice(const int32_t *keys, int length, int shift, int32_t *output,
                          SharedMemory *team) {
    const int most = team_width() * OWN_KEYS;
#pragma GCC unroll 1
    for (int first = 0; first < length; first += most) {
        const int count = (int)smaller(most, length - first);
        if (GPU_OR_CPU(count == TILE, false))
            order_whole_tile(keys + first, team);
        else
            order_tile(keys + first, count, team);
#pragma omp barrier
        write_and_mend(team, count, shift, output);
    }
}

static void scatter(const int32_t *keys, int64_t n, int shift, const int64_t *offsets,
                    int32_t *output) {
    const int64_t slices = pieces_of(n, SLICE);
    int width = WIDTH; // given a constant, the assembler takes many more registers
#pragma omp target teams distribute num_teams(team_count(slices)) thread_limit(width)
    for (int64_t slice = 0; slice < slices; slice++) {
        SharedMemory team;
#pragma omp parallel
        {
            note_team();
            start_slice(offsets, slices, slice, shift, &team);
            scatter_slice(keys + slice * SLICE, (int)smaller(SLICE, n - slice * SLICE), shift,
                          output, &team);
        }
    }
}

void sort_radix(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++) {
        const int32_t *from = p->array[KEYS];
        for (int pass = 0; pass < PASSES; pass++) {
            int32_t *to = p->array[pass % 2 == 0 ? SPARE : SORTED];
            count_slices(from, p->n, pass * DIGIT_BITS, p->array[OFFSETS]);
            scan_rows(p->n, p->array[OFFSETS]);
            scatter(from, p->n, pass * DIGIT_BITS, p->array[OFFSETS], to);
            from = to;
        }
    }
}
