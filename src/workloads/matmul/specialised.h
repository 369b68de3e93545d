// Warp specialisation, for int8 on Hopper. A persistent team stays on its multiprocessor and takes
// tile after tile. One warp is the producer: it asks the TMA for k-slices of A and B, as they lie.
// Two warpgroups are consumers, and feed those to the tensor cores. They meet only at the mbarriers
// of a ring of stages, so the producer loads the next tile while the consumers store this one.
//
//   producer --TMA--> | stage 0 | stage 1 | stage 2 | stage 3 | --wgmma--> consumers --> C
//   waits for `empty`; the copies arrive at `full`         wait for `full`; arrive at `empty`
//
// The GPU runs at its power limit, so energy is time. Two teams form a cluster, take tiles side by
// side, and share each read of A.
#pragma once

#include "cluster.h"
#include "hardware.h"
#include "matmul.h"
#include "tile_order.h"
#include "wgmma.h"

enum {
    GROUP_WARPS = 4,
    GROUPS = 2,
    CONSUMERS = GROUPS * GROUP_WARPS * MMA_WARP, // threads
    WIDTH = CONSUMERS + MMA_WARP,
    GROUP_COLUMNS = GROUP_WARPS * BLOCK_COLUMNS,
    ROWS = WGMMA_ROWS, // of a tile, unless it is a short one
    COLUMNS = GROUPS * GROUP_COLUMNS,
    DEPTH = BOX_WIDTH, // of a k-slice
    STAGES = 4,
    CLUSTER = 2, // teams
};

typedef struct {
    struct {
        int8_t a[ROWS * DEPTH], b[DEPTH * COLUMNS];
    } stage[STAGES];
    TensorMap drafts[2];
    MBarrier full[STAGES], empty[STAGES];
} Ring;

// A cluster's job is a row of tiles. A team's k-slices are numbered through all its tiles.
typedef struct {
    int n, rows;  // of a matrix, and of a tile
    int products; // if several, A and B hold their matrices one below the other, in whole tiles
    int first_job, clusters;
} Schedule;

INLINE Schedule schedule_of(int team, int teams, int n, int rows, int products) {
    return (Schedule){n, rows, products, team / cluster_size(), teams / cluster_size()};
}

INLINE int jobs_of_a_product(Schedule schedule) {
    return tile_count(schedule.n, schedule.rows, COLUMNS * cluster_size());
}

INLINE int job_count(Schedule schedule) {
    return schedule.products * jobs_of_a_product(schedule);
}

INLINE int product_of(int job, Schedule schedule) {
    return schedule.products == 1 ? 0 : job / jobs_of_a_product(schedule);
}

INLINE Corner own_corner(int job, Schedule schedule) {
    const int within = job - product_of(job, schedule) * jobs_of_a_product(schedule);
    const Corner first = tile_corner(within, schedule.n, schedule.rows, COLUMNS * cluster_size());
    return (Corner){first.top, first.left + COLUMNS * cluster_rank()};
}

// The num_teams for tiles of `rows` rows. It asks for the clusters too.
static inline int persistent_teams(int n, int rows, int products, int cluster) {
    const int tiles = products * cluster * tile_count(n, rows, cluster * COLUMNS);
    launch_in_clusters(cluster);
    return (int)smaller(smaller(resident_teams(1), MOST_PERSISTENT_TEAMS), tiles);
}

// For all threads, first. At the end they meet at a cluster_barrier again, since the other team may
// still arrive at this one's mbarriers.
INLINE void set_up_ring(Ring *ring) {
    for (int s = 0; team_thread() == 0 && s < STAGES; s++) {
        mbarrier_init(&ring->full[s], 2, 0);
        mbarrier_init(&ring->empty[s], 0, GROUPS * GROUP_WARPS * cluster_size());
    }
    cluster_barrier(WIDTH);
}

// For the producer's warp, of which one thread goes on to ask for the copies.
INLINE void produce(Ring *ring, Schedule schedule, const int8_t *A, const int8_t *B, int pitch,
                    TensorMap maps[2]) {
    const int n = schedule.n, all_rows = schedule.products * n;
    tensor_map_create(&maps[0], &ring->drafts[0], A, all_rows, pitch,
                      schedule.rows / cluster_size());
    tensor_map_create(&maps[1], &ring->drafts[1], B, all_rows, pitch, DEPTH);
    if (team_thread() != CONSUMERS)
        return;
    unsigned slice = 0;
    for (int job = schedule.first_job; job < job_count(schedule); job += schedule.clusters) {
        const Corner corner = own_corner(job, schedule);
        const int above = product_of(job, schedule) * n;
        for (int k = 0; k < n; k += DEPTH, slice++) {
            const unsigned s = slice % STAGES;
            mbarrier_wait(&ring->empty[s], (int)(slice / STAGES) - 1);
            tma_multicast(ring->stage[s].a, &maps[0], above + corner.top, k, schedule.rows,
                          &ring->full[s]);
            tma_load(ring->stage[s].b, &maps[1], above + k, corner.left, DEPTH, &ring->full[s]);
        }
    }
}

// Software pipelining: one wgmma stays in flight while the next one's columns are loaded. So a
// stage is known to be free only once the next slice has begun.
INLINE void multiply_slice(WgmmaAccumulators *c, Ring *ring, int rows, unsigned slice,
                           bool is_first) {
    const unsigned s = slice % STAGES, left = team_thread() / MMA_WARP * BLOCK_COLUMNS;
    mbarrier_wait(&ring->full[s], (int)(slice / STAGES));
    UNROLLED_FOR (int k = 0; k < DEPTH; k += WGMMA_DEPTH) {
        const WgmmaColumns columns = wgmma_load_columns(ring->stage[s].b, k, left);
        wgmma_begin();
        if (rows == ROWS)
            wgmma(c, ring->stage[s].a, k, columns);
        else
            wgmma_short(c, ring->stage[s].a, k, columns);
        wgmma_commit();
        if (k == 0)
            cluster_arrive(&ring->empty[(slice - 1) % STAGES], !is_first);
    }
}

// For the consumers: adds the team's next tile to `c`. `slice` counts the k-slices so far.
INLINE void multiply_tile(WgmmaAccumulators *c, Ring *ring, Schedule schedule, unsigned *slice) {
#pragma GCC unroll 1
    for (int k = 0; k < schedule.n; k += DEPTH)
        multiply_slice(c, ring, schedule.rows, (*slice)++, k == 0);
    wgmma_finish(c);
    cluster_arrive(&ring->empty[(*slice - 1) % STAGES], true);
}

// The corner of this consumer's square in the first block of a tile.
INLINE Corner first_square(Corner tile) {
    const int warp = (int)(team_thread() / MMA_WARP);
    return (Corner){tile.top + c_block_row(), tile.left + warp * BLOCK_COLUMNS + c_block_column()};
}
