// The int8 product on Hopper: specialised.h's pipeline, and the ways from its accumulators to C.
#include "specialised.h"

#include "launch_queue.h"

enum { STAGED_ROWS = 16 };

// A warpgroup's way out to C. The padding keeps its stores free of bank conflicts.
typedef struct {
    _Alignas(VECTOR_BYTES) int32_t rows[2][STAGED_ROWS][GROUP_COLUMNS + 4];
    MBarrier filled;
} Staging;

typedef struct {
    Ring ring;
    Staging staging[GROUPS];
} SharedMemory;

// Where rows start on sectors, the accumulators go straight to C: a warp's store fills 8 sectors.
INLINE void store_directly(int32_t *C, int n, Corner corner, const WgmmaAccumulators *c,
                           int height) {
    typedef int32_t Pair __attribute__((vector_size(8), may_alias));
    const Corner square = first_square(corner);
    int32_t *to = C + (int64_t)square.top * n + square.left;
    if (square.left >= n)
        return;
    UNROLLED_FOR (int b = 0; b < height / BLOCK_ROWS; b++, to += BLOCK_ROWS * n)
        if (b * BLOCK_ROWS < n - square.top) {
            *(Pair *)to = (Pair){c->at[b][0], c->at[b][2]};
            *(Pair *)(to + n) = (Pair){c->at[b][1], c->at[b][3]};
        }
}

// Elsewhere they go through shared memory, a few rows a turn, so that a warp's stores are coalesced
// however C's rows are aligned. With double buffering a warpgroup meets once a turn.
INLINE void store_staged(int32_t *C, int n, Corner corner, const WgmmaAccumulators *c, int height,
                         SharedMemory *shared, int tiles_before) {
    enum { BLOCKS = STAGED_ROWS / BLOCK_ROWS, OWN_ROWS = STAGED_ROWS / GROUP_WARPS };
    const int lane = (int)(team_thread() % MMA_WARP),
              warp = (int)(team_thread() / MMA_WARP % GROUP_WARPS);
    const int group = (int)(team_thread() / MMA_WARP / GROUP_WARPS);
    const int top = corner.top + warp * OWN_ROWS, left = corner.left + group * GROUP_COLUMNS + lane;
    const int turns = height / STAGED_ROWS;
    Staging *staging = &shared->staging[group];
    int32_t *to = C + (int64_t)top * n + left;
    UNROLLED_FOR (int turn = 0; turn < turns; turn++) {
        int32_t(*rows)[GROUP_COLUMNS + 4] = staging->rows[turn % 2];
        UNROLLED_FOR (int b = 0; b < BLOCKS; b++)
            UNROLLED_FOR (int e = 0; e < 4; e++)
                rows[b * BLOCK_ROWS + c_block_row() + e % 2]
                    [warp * BLOCK_COLUMNS + c_block_column() + e / 2] = c->at[turn * BLOCKS + b][e];
        warpgroup_barrier(&staging->filled, tiles_before * turns + turn);
        UNROLLED_FOR (int r = 0; r < OWN_ROWS; r++, to += n)
            UNROLLED_FOR (int j = 0; j < GROUP_COLUMNS; j += MMA_WARP)
                if (turn * STAGED_ROWS + r < n - top && j < n - left)
                    to[j] = rows[warp * OWN_ROWS + r][lane + j];
        to += (STAGED_ROWS - OWN_ROWS) * n;
    }
}

INLINE void consume(SharedMemory *shared, Schedule schedule, int32_t *C) {
    const int n = schedule.n;
    unsigned slice = 0;
    for (int job = schedule.first_job, made = 0; job < job_count(schedule);
         job += schedule.clusters) {
        WgmmaAccumulators c = {0};
        multiply_tile(&c, &shared->ring, schedule, &slice);
        if (n % 8 == 0)
            store_directly(C, n, own_corner(job, schedule), &c, schedule.rows);
        else
            store_staged(C, n, own_corner(job, schedule), &c, schedule.rows, shared, made++);
    }
}

INLINE void run_team(SharedMemory *shared, Schedule schedule, const int8_t *A, const int8_t *B,
                     int pitch, int32_t *C, TensorMap maps[2]) {
    for (int group = 0; team_thread() == 0 && group < GROUPS; group++)
        mbarrier_init(&shared->staging[group].filled, 0, GROUP_WARPS);
    set_up_ring(&shared->ring);
    if (team_thread() < CONSUMERS)
        consume(shared, schedule, C);
    else
        produce(&shared->ring, schedule, A, B, pitch, maps);
    cluster_barrier(WIDTH);
}

// A small matrix has too few tall tiles to give each multiprocessor one. Short ones load more for
// each product, so they pay only for a wave or two.
static bool takes_short_tiles(int n) {
    return tile_count(n, WGMMA_SHORT_ROWS, COLUMNS) <= 2 * resident_teams(1);
}

// Two kernels, so that the height is a constant in each, and each has its own registers.
static void multiply(const Problem *p, const int8_t *A, const int8_t *B, int pitch) {
    int32_t *C = p->array[MATRIX_C];
    TensorMap *maps = p->array[TENSOR_MAPS];
    const int n = (int)p->n;
    if (takes_short_tiles(n)) {
        const int teams = persistent_teams(n, WGMMA_SHORT_ROWS, 1, 1);
#pragma omp target teams distribute num_teams(teams) thread_limit(WIDTH) \
    LARGE_SHARED_CLAUSE(SharedMemory)
        for (int team = 0; team < teams; team++) {
            LARGE_SHARED(SharedMemory, room);
#pragma omp parallel
            if (team_has_width(WIDTH)) {
                note_team();
                const Schedule schedule = schedule_of(team, teams, n, WGMMA_SHORT_ROWS, 1);
                run_team(large_shared(room), schedule, A, B, pitch, C, maps + 2 * team);
            }
        }
        return;
    }
    const int teams = persistent_teams(n, ROWS, 1, CLUSTER);
#pragma omp target teams distribute num_teams(teams) thread_limit(WIDTH) \
    LARGE_SHARED_CLAUSE(SharedMemory)
    for (int team = 0; team < teams; team++) {
        LARGE_SHARED(SharedMemory, room);
#pragma omp parallel
        if (team_has_width(WIDTH)) {
            note_team();
            const Schedule schedule = schedule_of(team, teams, n, ROWS, 1);
            run_team(large_shared(room), schedule, A, B, pitch, C, maps + 2 * team);
        }
    }
}

// The vector that starts at any byte of a matrix, put together from aligned words.
INLINE RawVector unaligned_vector(const int8_t *matrix, int64_t at, int64_t last_byte) {
    typedef uint32_t Word __attribute__((may_alias));
    const Word *first = (const Word *)matrix + (uint64_t)smaller(at, last_byte) / 4;
    const int spare_words = (int)smaller(INTS, (const Word *)matrix + last_byte / 4 - first);
    Word words[INTS + 1];
    UNROLLED_FOR (int w = 0; w <= INTS; w++)
        words[w] = w <= spare_words ? first[w] : 0;
    RawVector vector;
    UNROLLED_FOR (int w = 0; w < INTS; w++)
        vector[w] = (int32_t)(((uint64_t)words[w + 1] << 32 | words[w]) >> (at & 3) * 8);
    return vector;
}

// Padding: copies A and B so that each row starts on a line. What follows a row is never used.
static void pad_rows(const Problem *p, int pitch) {
    enum { PAD_WIDTH = TEAM_WIDTH(256) };
    const int8_t *A = p->array[MATRIX_A], *B = p->array[MATRIX_B];
    RawVector *padded_a = p->array[PACKED_A], *padded_b = p->array[PACKED_B];
    const unsigned n = p->n, across = pitch / VECTOR_BYTES, vectors = n * across;
    const int teams = team_count(pieces_of(vectors, PAD_WIDTH));
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(PAD_WIDTH)
    for (unsigned v = 0; v < vectors; v++) {
        const int64_t at = (int64_t)(v / across) * n + v % across * VECTOR_BYTES;
        const int64_t last = (int64_t)n * n - 1;
        const RawVector a = unaligned_vector(A, at, last), b = unaligned_vector(B, at, last);
        padded_a[v] = a;
        padded_b[v] = b;
    }
}

// The TMA takes only rows that start on 16 bytes, and is slow unless they start on a sector of 32.
static void make_products(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++) {
        if (p->n % 32 == 0) {
            multiply(p, p->array[MATRIX_A], p->array[MATRIX_B], (int)p->n);
        } else {
            const int pitch = (int)round_up(p->n, PADDED_ROW);
            pad_rows(p, pitch);
            multiply(p, p->array[PACKED_A], p->array[PACKED_B], pitch);
        }
    }
}

void i8_specialised(Problem *p) {
    run_queued(make_products, p);
}
