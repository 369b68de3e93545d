// Onesweep: a least-significant-digit radix sort that reads and writes the keys once in each pass.
// One histogram, made first, tells where each digit begins in all four passes. Within a digit, a
// tile finds its offset by decoupled look-back. It publishes its own counts at once; then it walks
// back over the tiles before it, adding up theirs, until it meets one that already knows its total:
//
//   tile        ...  5          6       7       8
//   status           total 410  own 71  own 64  own 80   ->   8 starts at 64 + 71 + 410
//
// All five phases are one persistent kernel. Teams draw their tiles by ticket, so a tile waits only
// for tiles that running teams hold, however few of the teams are running.
#include "sort.h"

#include "hardware.h"
#include "large_shared.h"
#include "launch_queue.h"
#include "shared_atomics.h"
#include "spin_wait.h"

enum {
    WIDTH = TEAM_WIDTH(512),
    SWEEP_TILE = 16384, // large, so that few tiles are under way and a look-back is short
    WARPS = WIDTH / WARP,
    OWN_KEYS = SWEEP_TILE / WIDTH,
    RESIDENT = 2, // teams on a multiprocessor
    OWN_DIGITS = (DIGITS + WIDTH - 1) / WIDTH,
    COPIES = GPU_OR_CPU(16, 1), // of each bin, to spread lanes over the banks
    WINDOW = GPU_OR_CPU(4, 1),  // statuses that a look-back asks for at once
    BATCH = GPU_OR_CPU(8, 1),   // atomics that a thread keeps in flight
    HISTOGRAM_PHASE = PASSES,
    FILLER = INT32_MAX,
};

// All zero at the start.
typedef struct {
    int64_t tickets[PASSES + 1], finished[PASSES + 1];
    int64_t totals[PASSES][DIGITS];
    _Alignas(128) int64_t statuses[][DIGITS]; // of each tile
} Progress;

typedef struct {
    union {
        int bins[PASSES * DIGITS][COPIES];
        int32_t ordered[1 + SWEEP_TILE]; // after a sentinel
    };
    int counters[WARPS][DIGITS]; // each warp's counts, and then its next indices in `ordered`
    int64_t digit_starts[DIGITS];
    int64_t to_output[DIGITS]; // added to an index in `ordered`, gives the index in the output
    int ticket;
    int shift; // of this pass's digit. Read again after a barrier, it stops digits being kept in
               // registers
    int disorders;
} SharedMemory;

typedef struct {
    const int32_t *from;
    int32_t *to;
    int64_t n;
    int number;
    Progress *progress;
    SharedMemory *shared;
    TeamScratch *scratch;
} Pass;

INLINE int byte_of(int32_t key, int shift) {
    return (int)(((uint32_t)key >> shift) % DIGITS);
}

// Only when the team is ready for it: until the tile's counts are published, later tiles wait.
INLINE int draw_ticket(Progress *progress, int phase, SharedMemory *shared) {
    if (team_thread() == WIDTH - 1) {
        int64_t ticket;
#pragma omp atomic capture
        ticket = progress->tickets[phase]++;
        shared->ticket = (int)ticket;
    }
    team_barrier(WIDTH);
    return shared->ticket;
}

// A barrier across the teams, for those that take part: it waits for the work, not for the teams.
INLINE void finish_phase(Progress *progress, int phase, int64_t own_pieces, int64_t all_pieces) {
    team_barrier(WIDTH);
    if (team_thread() == 0) {
        add_to_count(&progress->finished[phase], own_pieces);
        wait_for_count(&progress->finished[phase], all_pieces);
    }
    team_barrier(WIDTH);
}

INLINE void count_key(SharedMemory *shared, int32_t key) {
    UNROLLED_FOR (int pass = 0; pass < PASSES; pass++)
        team_increment(
            &shared->bins[pass * DIGITS + byte_of(key, pass * DIGIT_BITS)][team_thread() % COPIES]);
}

INLINE void histogram_slice(const int32_t *keys, int length, Progress *progress,
                            SharedMemory *shared) {
    enum { IN_FLIGHT = GPU_OR_CPU(4, 1), ROUND = IN_FLIGHT * WIDTH * INTS };
    const int thread = (int)team_thread();
    for (int i = thread; i < PASSES * DIGITS * COPIES; i += WIDTH)
        ((int *)shared->bins)[i] = 0;
    team_barrier(WIDTH);
    for (int first = 0; first <= length - ROUND; first += ROUND) {
        Ints several[IN_FLIGHT];
        UNROLLED_FOR (int f = 0; f < IN_FLIGHT; f++)
            several[f] = ((const Ints *)(keys + first))[f * WIDTH + thread];
        UNROLLED_FOR (int k = 0; k < IN_FLIGHT * INTS; k++)
            count_key(shared, several[k / INTS][k % INTS]);
    }
    for (int i = length - length % ROUND + thread; i < length; i += WIDTH)
        count_key(shared, keys[i]);
    team_barrier(WIDTH);
    for (int bin = thread; bin < PASSES * DIGITS; bin += WIDTH) {
        int count = 0;
        UNROLLED_FOR (int copy = 0; copy < COPIES; copy++)
            count += shared->bins[bin][copy];
#pragma omp atomic
        progress->totals[bin / DIGITS][bin % DIGITS] += count;
    }
}

INLINE void histogram(const int32_t *keys, int64_t n, int64_t slice_length, Progress *progress,
                      SharedMemory *shared) {
    const int64_t slices = pieces_of(n, slice_length);
    int64_t own_slices = 0;
    for (int slice; (slice = draw_ticket(progress, HISTOGRAM_PHASE, shared)) < slices;
         own_slices++) {
        const int64_t first = slice * slice_length;
        histogram_slice(keys + first, (int)smaller(slice_length, n - first), progress, shared);
    }
    finish_phase(progress, HISTOGRAM_PHASE, own_slices, slices);
}

// A status is a count and a tag in one word, so it needs no fence. The tags grow from pass to pass,
// so one that is left from an earlier pass reads as not yet there.
enum { TAGS = 16 };

INLINE int own_tag(const Pass *pass) {
    return 2 * pass->number + 1;
}

INLINE int total_tag(const Pass *pass) {
    return own_tag(pass) + 1;
}

INLINE void publish(int64_t *status, int64_t count, int tag) {
#pragma omp atomic write
    *status = count * TAGS + tag;
}

// The keys of this digit in all tiles before this one.
INLINE int64_t look_back(const Pass *pass, int tile, int digit) {
    int64_t before = 0;
    for (int nearest = tile - 1; nearest >= 0;) {
        const int64_t *first = &pass->progress->statuses[nearest][digit];
        uint64_t statuses[WINDOW];
        UNROLLED_FOR (int w = 0; w < WINDOW; w++)
            statuses[w] = w <= nearest ? atomic_read(first - w * DIGITS) : 0;
        bool goes_on = true;
        UNROLLED_FOR (int w = 0; w < WINDOW; w++) {
            const int tag = (int)(statuses[w] % TAGS);
            if (goes_on && tag >= own_tag(pass)) {
                before += (int64_t)(statuses[w] / TAGS);
                nearest = tag == total_tag(pass) ? -1 : nearest - 1;
            }
            goes_on &= tag == own_tag(pass);
        }
        if (nearest >= 0 && !goes_on)
            spin_pause();
    }
    return before;
}

// A warp takes a stretch of the tile, in rounds of one key a lane. This is a thread's first.
INLINE int first_own_key(void) {
    return (int)(team_thread() / WARP * WARP * OWN_KEYS + team_thread() % WARP);
}

INLINE int tile_length(const Pass *pass, int tile) {
    return (int)smaller(SWEEP_TILE, pass->n - (int64_t)tile * SWEEP_TILE);
}

// A short tile is filled up with the greatest key, which comes last and is not written.
INLINE void load_keys(int32_t keys[OWN_KEYS], const Pass *pass, int tile) {
    const int32_t *own = pass->from + (int64_t)tile * SWEEP_TILE + first_own_key();
    const int left = tile_length(pass, tile) - first_own_key();
    REGISTER_FOR (int k = 0; k < OWN_KEYS; k++)
        keys[k] = k * WARP < left ? own[k * WARP] : FILLER;
}

INLINE void count_digits(const int32_t keys[OWN_KEYS], const Pass *pass) {
    int *counters = pass->shared->counters[team_thread() / WARP];
    const int shift = pass->shared->shift;
    REGISTER_FOR (int digit = 0; digit < DIGITS; digit += WARP)
        counters[digit + team_thread() % WARP] = 0;
    warp_barrier();
    REGISTER_FOR (int k = 0; k < OWN_KEYS; k++)
        team_increment(&counters[byte_of(keys[k], shift)]);
}

// Where a digit's keys lie in `ordered`.
typedef struct {
    int start, count;
} Run;

INLINE bool has_digits(void) {
    return team_thread() < DIGITS;
}

// Threads hold the digits in sorted order, so the top digits of negative keys come first.
INLINE int own_digit(int d, const Pass *pass) {
    return ((int)team_thread() * OWN_DIGITS + d) ^ (pass->number == PASSES - 1 ? DIGITS / 2 : 0);
}

// Publishes the tile's counts, and turns the warps' counts into indices by an exclusive scan.
INLINE void scan_digits(Run runs[OWN_DIGITS], int tile, const Pass *pass) {
    SharedMemory *shared = pass->shared;
    int held = 0;
    for (int d = 0; has_digits() && d < OWN_DIGITS; d++) {
        runs[d].count = 0;
        UNROLLED_FOR (int warp = 0; warp < WARPS; warp++)
            runs[d].count += shared->counters[warp][own_digit(d, pass)];
        publish(&pass->progress->statuses[tile][own_digit(d, pass)], runs[d].count, own_tag(pass));
        held += runs[d].count;
    }
    int index = 1 + team_prefix_sum(held, pass->scratch);
    for (int d = 0; has_digits() && d < OWN_DIGITS; d++) {
        runs[d].start = index;
        UNROLLED_FOR (int warp = 0; warp < WARPS; warp++) {
            const int count = shared->counters[warp][own_digit(d, pass)];
            shared->counters[warp][own_digit(d, pass)] = index;
            index += count;
        }
    }
}

// Each key takes its index with one atomic. A pass must be stable, and nothing promises that lanes
// with the same digit are served in order. So write_tile checks, and repair_tile mends.
INLINE void order_keys(const int32_t keys[OWN_KEYS], const Pass *pass) {
    int *counters = pass->shared->counters[team_thread() / WARP];
    const int shift = pass->shared->shift;
    REGISTER_FOR (int first = 0; first < OWN_KEYS; first += BATCH) {
        int indices[BATCH];
        UNROLLED_FOR (int b = 0; b < BATCH; b++)
            indices[b] = team_fetch_increment(&counters[byte_of(keys[first + b], shift)]);
        UNROLLED_FOR (int b = 0; b < BATCH; b++)
            pass->shared->ordered[indices[b]] = keys[first + b];
    }
}

INLINE void find_offsets(const Run runs[OWN_DIGITS], int tile, const Pass *pass) {
    for (int d = 0; has_digits() && d < OWN_DIGITS; d++) {
        const int digit = own_digit(d, pass);
        const int64_t before = look_back(pass, tile, digit);
        publish(&pass->progress->statuses[tile][digit], before + runs[d].count, total_tag(pass));
        pass->shared->to_output[digit] = pass->shared->digit_starts[digit] + before - runs[d].start;
    }
}

// The keys came ordered by the digits below this pass's. So the tile's order is stable exactly if
// they now ascend by those and this one.
INLINE bool is_disorder(const int32_t *pair, const Pass *pass, bool has_filler) {
    const uint32_t mask = 0xffffffffU >> (PASSES - 1 - pass->number) * DIGIT_BITS;
    return (unsigned_order(pair[0]) & mask) > (unsigned_order(pair[1]) & mask) ||
           (has_filler && pair[0] == FILLER && pair[1] != FILLER);
}

// Neighbours in `ordered` mostly share a digit, so the stores are coalesced.
INLINE void write_tile(int length, const Pass *pass) {
    SharedMemory *shared = pass->shared;
    const int shift = shared->shift;
    bool disorder = false;
#pragma GCC unroll 4
    for (int k = 0; k < OWN_KEYS; k++) {
        const int i = 1 + k * WIDTH + (int)team_thread();
        const int32_t key = shared->ordered[i];
        disorder |= is_disorder(&shared->ordered[i - 1], pass, length < SWEEP_TILE);
        if (length == SWEEP_TILE || i <= length)
            pass->to[shared->to_output[byte_of(key, shift)] + i] = key;
    }
    if (disorder)
        team_increment(&shared->disorders);
}

// A round of odd-even transposition. Few are needed, since no key is far from its place.
INLINE void repair_tile(const Pass *pass) {
    int32_t *ordered = pass->shared->ordered;
    for (int parity = 0; parity < 2; parity++) {
        team_barrier(WIDTH);
#pragma GCC unroll 1
        for (int i = 1 + parity + 2 * (int)team_thread(); i < SWEEP_TILE; i += 2 * WIDTH)
            if (is_disorder(&ordered[i], pass, true)) {
                const int32_t first = ordered[i];
                ordered[i] = ordered[i + 1];
                ordered[i + 1] = first;
            }
    }
    if (team_thread() == 0)
        pass->shared->disorders = 0;
    team_barrier(WIDTH);
}

INLINE void write_stably(int tile, const Pass *pass) {
    for (;; repair_tile(pass)) {
        // As a constant, a whole tile's length takes the bounds checks away.
        if (tile_length(pass, tile) == SWEEP_TILE)
            write_tile(SWEEP_TILE, pass);
        else
            write_tile(tile_length(pass, tile), pass);
        team_barrier(WIDTH);
        if (pass->shared->disorders == 0)
            return;
    }
}

INLINE void sort_tile(int tile, const Pass *pass) {
    int32_t keys[OWN_KEYS];
    Run runs[OWN_DIGITS];
    load_keys(keys, pass, tile);
    count_digits(keys, pass);
    team_barrier(WIDTH);
    scan_digits(runs, tile, pass);
    team_barrier(WIDTH);
    order_keys(keys, pass);
    find_offsets(runs, tile, pass);
    team_barrier(WIDTH);
    write_stably(tile, pass);
}

// An exclusive scan of the histogram.
INLINE void find_digit_starts(const Pass *pass) {
    SharedMemory *shared = pass->shared;
    int64_t held = 0;
    for (int d = 0; has_digits() && d < OWN_DIGITS; d++) {
        shared->digit_starts[own_digit(d, pass)] = held;
        held += pass->progress->totals[pass->number][own_digit(d, pass)];
    }
    const int64_t before = wide_prefix_sum(held, pass->scratch);
    for (int d = 0; has_digits() && d < OWN_DIGITS; d++)
        shared->digit_starts[own_digit(d, pass)] += before;
}

INLINE void make_pass(const Pass *pass) {
    const int tiles = (int)pieces_of(pass->n, SWEEP_TILE);
    int own_tiles = 0;
    if (team_thread() == 0)
        pass->shared->shift = pass->number * DIGIT_BITS;
    find_digit_starts(pass);
    for (int tile; (tile = draw_ticket(pass->progress, pass->number, pass->shared)) < tiles;
         own_tiles++)
        sort_tile(tile, pass);
    if (pass->number < PASSES - 1)
        finish_phase(pass->progress, pass->number, own_tiles, tiles);
}

INLINE void sort_keys(Pass pass, int32_t *spare, int32_t *sorted, int64_t slice_length) {
    histogram(pass.from, pass.n, slice_length, pass.progress, pass.shared);
    if (team_thread() == 0) {
        pass.shared->ordered[0] = INT32_MIN;
        pass.shared->disorders = 0;
    }
#pragma GCC unroll 1
    for (; pass.number < PASSES; pass.number++) {
        pass.to = pass.number % 2 == 0 ? spare : sorted;
        make_pass(&pass);
        pass.from = pass.to;
    }
}

int64_t sort_progress_words(int64_t n) {
    return (int64_t)(sizeof(Progress) / sizeof(int64_t)) + pieces_of(n, SWEEP_TILE) * DIGITS;
}

static void clear_progress(const Problem *p) {
    RawVector *progress = p->array[PROGRESS];
    const int64_t vectors = sort_progress_words(p->n) * (int64_t)sizeof(int64_t) / VECTOR_BYTES;
#pragma omp target teams distribute parallel for num_teams(team_count(vectors / 1024)) \
    thread_limit(TEAM_WIDTH(256))
    for (int64_t v = 0; v < vectors; v++)
        progress[v] = (RawVector){0};
}

static void sweep_steps(Problem *p) {
    const int32_t *keys = p->array[KEYS];
    int32_t *spare = p->array[SPARE], *sorted = p->array[SORTED];
    Progress *progress = p->array[PROGRESS];
    const int64_t n = p->n;
    const int teams = (int)smaller(resident_teams(RESIDENT), pieces_of(n, SWEEP_TILE));
    const int64_t slice_length = round_up(smaller(pieces_of(n, teams), 1 << 30), SWEEP_TILE);
    int width = WIDTH; // not const, for REGISTERS_AT_MOST
    for (int64_t step = 0; step < p->steps; step++) {
        clear_progress(p);
#pragma omp target teams distribute num_teams(teams) thread_limit(width) \
    REGISTERS_AT_MOST(65536 / WIDTH / RESIDENT) LARGE_SHARED_CLAUSE(SharedMemory)
        for (int team = 0; team < teams; team++) {
            LARGE_SHARED(SharedMemory, room);
            TeamScratch scratch;
#pragma omp parallel
            if (team_has_width(WIDTH)) {
                note_team();
                sort_keys((Pass){.from = keys,
                                 .n = n,
                                 .progress = progress,
                                 .shared = large_shared(room),
                                 .scratch = &scratch},
                          spare, sorted, slice_length);
            }
        }
    }
}

void sort_onesweep(Problem *p) {
    run_queued(sweep_steps, p);
}

bool sort_onesweep_fits(void) {
    return sizeof(SharedMemory) + LARGE_SHARED_ALIGNMENT <= most_shared_bytes();
}
