// Newton's third law: each pair is worked out once, and pulls on both of its bodies.
//
// The bodies are cut into blocks, and a team, which is one warp, takes a pair of blocks. Each lane
// keeps OWN bodies of the first in registers. Those of the second come as visitors, one for each
// lane. They lie in shared memory, and in each turn every lane meets another of them:
//
//   lane t, in turn k   meets visitor t + k, and adds to its pull so far
//
// In standard OpenMP that pull lies in shared memory too, and a barrier ends each turn. `tuned`
// keeps it in a register, and passes it on to the lane below by a shuffle.
//
// Each team writes its own places in `pulls`, and nbody_move adds the parts in order, so there are
// no atomics, and every run gives the same bits.
#include "nbody.h"

#include "launch_queue.h"
#include "shuffle.h"

enum {
    OWN = GPU_OR_CPU(8, 128),
    LANES = GPU_OR_CPU(1, 2 * DOUBLES), // of a CPU's vectors, each with its own sum of reactions
    GROUP = WARP * OWN,                 // of a team that is as wide as was asked for
    MOST_BLOCKS = GPU_OR_CPU(192, 32),  // more share the work out better, and lengthen `pulls`
};

typedef struct {
    double x[OWN], y[OWN], mass[OWN], pull_x[OWN], pull_y[OWN];
} OwnBodies;

typedef struct {
    struct {
        _Alignas(16) double x;
        double y;
    } place[WARP];
    _Alignas(16) Pull pull[WARP];
    struct {
        _Alignas(16) double value; // as far apart as the others, so one index serves all three
    } mass[WARP];
    TeamScratch scratch;
} Visitors;

typedef struct {
    int64_t begin, end;
} Block;

static int64_t block_length(int64_t n) {
    return round_up(pieces_of(n, MOST_BLOCKS), GROUP);
}

// Past the end of a block come massless bodies.
INLINE Body body_or_massless(const Body *bodies, int64_t i, Block block) {
    Body body = bodies[smaller(i, block.end - 1)];
    body.mass = i < block.end ? MASS_FACTOR * body.mass : 0;
    return body;
}

// Returns the visitor's pull, with the reactions added.
INLINE Pull meet_visitor(OwnBodies *own, const Visitors *visitors, int v, Pull pull,
                         bool standard) {
    const double x = visitors->place[v].x, y = visitors->place[v].y, mass = visitors->mass[v].value;
    double reaction_x[LANES] = {pull.x}, reaction_y[LANES] = {pull.y};
    REGISTER_FOR (int first = 0; first < OWN; first += LANES)
        SIMD_FOR (int lane = 0; lane < LANES; lane++) {
            const int k = first + lane;
            const double dx = x - own->x[k], dy = y - own->y[k];
            const double square = fma(dx, dx, fma(dy, dy, TINY));
            const double r = standard ? plain_rsqrt_estimate(square) : rsqrt_estimate(square);
            const double strength = scaled_inverse_cube(square, r);
            const double action = strength * mass, reaction = strength * own->mass[k];
            own->pull_x[k] = fma(action, dx, own->pull_x[k]);
            reaction_x[lane] = fma(-reaction, dx, reaction_x[lane]);
            reaction_y[lane] = fma(-reaction, dy, reaction_y[lane]);
            own->pull_y[k] = fma(action, dy, own->pull_y[k]);
        }
    UNROLLED_FOR (int half = LANES / 2; half > 0; half /= 2)
        UNROLLED_FOR (int lane = 0; lane < half; lane++) {
            reaction_x[lane] += reaction_x[half + lane];
            reaction_y[lane] += reaction_y[half + lane];
        }
    return (Pull){reaction_x[0], reaction_y[0]};
}

// A CPU's team is one thread, which has no need to call the runtime.
INLINE void end_turn(void) {
    if (WARP > 1) {
#pragma omp barrier
    }
}

INLINE void take_turns(OwnBodies *own, Visitors *visitors) {
#pragma GCC unroll 2
    for (unsigned turn = 0; turn < WARP; turn++) {
        const int v = (int)((omp_get_thread_num() + turn) % WARP);
        visitors->pull[v] = meet_visitor(own, visitors, v, visitors->pull[v], true);
        end_turn();
    }
}

// After WARP turns a pull is back with its lane.
INLINE void take_turns_with_shuffles(OwnBodies *own, Visitors *visitors) {
    const unsigned lane = team_thread();
    Pull pull = visitors->pull[lane];
#pragma GCC unroll 8
    for (unsigned turn = 0; turn < WARP; turn++) {
        pull = meet_visitor(own, visitors, (int)((lane + turn) % WARP), pull, false);
        double passed[2] = {pull.x, pull.y};
        warp_shuffle(passed, 2, lane + 1, &visitors->scratch);
        pull = (Pull){passed[0], passed[1]};
    }
    visitors->pull[lane] = pull;
    end_turn();
}

// `reactions` is NULL if they are not wanted.
INLINE void meet_block(OwnBodies *own, const Body *bodies, Block block, Pull *reactions,
                       bool is_first, Visitors *visitors, bool standard) {
    const int lane = omp_get_thread_num(), lanes = team_width();
    for (int64_t first = block.begin; first < block.end; first += WARP) {
        const int kept = reactions ? (int)smaller(WARP, block.end - first) : 0;
        // NOLINTBEGIN(clang-analyzer-core.NullDereference): without `reactions` none is kept
#pragma GCC unroll 1
        for (int v = lane; v < WARP; v += lanes) {
            const Body body = body_or_massless(bodies, first + v, block);
            visitors->place[v].x = body.x;
            visitors->place[v].y = body.y;
            visitors->mass[v].value = body.mass;
            visitors->pull[v] = v < kept && !is_first ? reactions[first + v] : (Pull){0, 0};
        }
        end_turn();
        if (standard)
            take_turns(own, visitors);
        else
            take_turns_with_shuffles(own, visitors);
#pragma GCC unroll 1
        for (int v = lane; v < kept; v += lanes)
            reactions[first + v] = visitors->pull[v];
        // NOLINTEND(clang-analyzer-core.NullDereference)
    }
}

INLINE void meet_blocks(const Body *bodies, Block home, Block away, Pull *actions, Pull *reactions,
                        Visitors *visitors, bool standard) {
    const int lanes = team_width();
    for (int64_t first = home.begin; first < home.end; first += lanes * OWN) {
        const int64_t i = first + omp_get_thread_num();
        OwnBodies own = {0};
        REGISTER_FOR (int k = 0; k < OWN; k++) {
            const Body body = body_or_massless(bodies, i + k * lanes, home);
            own.x[k] = body.x;
            own.y[k] = body.y;
            own.mass[k] = body.mass;
        }
        meet_block(&own, bodies, away, reactions, first == home.begin, visitors, standard);
        REGISTER_FOR (int k = 0; k < OWN; k++)
            if (i + k * lanes < home.end)
                actions[i + k * lanes] = (Pull){own.pull_x[k], own.pull_y[k]};
    }
}

// The blocks form a ring, and each meets itself and those up to half way round. Pairs are numbered
// by that distance d, and then by the first block. Their actions go to part 2d - 1 of `pulls`, and
// their reactions to part 2d. Within a block every pair comes up both ways, so there the reactions
// are dropped; and half way round, actions and reactions together fill one part.
typedef struct {
    int64_t n, length;
    int blocks;
    int first_pair, end_pair; // the piece's share
} Ring;

static Ring ring_of(int64_t n, int64_t first_row, int64_t rows) {
    const int64_t length = block_length(n), blocks = pieces_of(n, length);
    const int64_t pairs = blocks * (blocks + 1) / 2;
    const double from = (double)first_row / (double)n, to = (double)(first_row + rows) / (double)n;
    return (Ring){n, length, (int)blocks, (int)(from * (double)pairs), (int)(to * (double)pairs)};
}

INLINE int action_part(Ring ring, int pair) {
    return (int)larger(2 * (pair / ring.blocks) - 1, 0);
}

INLINE int reaction_part(Ring ring, int pair) {
    return (int)smaller(2 * (pair / ring.blocks), ring.blocks - 1);
}

INLINE Block block_at(Ring ring, int number) {
    return (Block){number * ring.length, smaller((number + 1) * ring.length, ring.n)};
}

// The ring is made here, since a struct would be mapped.
INLINE void meet_pair(const Body *bodies, Pull *pulls, int64_t n, int64_t length, int blocks,
                      int first_part, int pair, Visitors *visitors, bool standard) {
    const Ring ring = {n, length, blocks};
    const int home = pair % blocks, away = (home + pair / blocks) % blocks;
    Pull *actions = pulls + (action_part(ring, pair) - first_part) * n;
    Pull *reactions = pulls + (reaction_part(ring, pair) - first_part) * n;
    meet_blocks(bodies, block_at(ring, home), block_at(ring, away), actions,
                home == away ? NULL : reactions, visitors, standard);
}

// Two kernels, so that the standard one holds no instruction of the other's.
static void pull_pairs(const Body *bodies, Pull *pulls, Ring ring, bool standard) {
    const int64_t n = ring.n, length = ring.length;
    const int blocks = ring.blocks, first_pair = ring.first_pair, end_pair = ring.end_pair;
    const int first_part = action_part(ring, first_pair), teams = team_count(end_pair - first_pair);
    if (standard) {
#pragma omp target teams distribute num_teams(teams) thread_limit(WARP)
        for (int pair = first_pair; pair < end_pair; pair++) {
            Visitors visitors;
#pragma omp parallel
            {
                note_team();
                meet_pair(bodies, pulls, n, length, blocks, first_part, pair, &visitors, true);
            }
        }
    } else {
#pragma omp target teams distribute num_teams(teams) thread_limit(WARP)
        for (int pair = first_pair; pair < end_pair; pair++) {
            Visitors visitors;
#pragma omp parallel
            if (team_has_width(WARP)) {
                note_team();
                meet_pair(bodies, pulls, n, length, blocks, first_part, pair, &visitors, false);
            }
        }
    }
}

// A share may begin and end in the middle of a distance.
int64_t nbody_part_count(int64_t n, int64_t rows) {
    const Ring ring = ring_of(n, 0, rows);
    return smaller(2 * (ring.end_pair / ring.blocks + 2), ring.blocks);
}

// The first and last parts of a share have gaps, which are other pieces' pairs.
static void clear_parts(const Problem *p, int64_t parts) {
    Pull *pulls = p->array[PULLS];
    const int64_t count = parts * p->n;
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
    for (int64_t k = 0; k < count; k++)
        pulls[k] = (Pull){0, 0};
}

static void make_steps(Problem *p, bool standard) {
    const Ring ring = ring_of(p->n, p->first_row, p->rows);
    const int parts = ring.end_pair == ring.first_pair ? 0
                                                       : reaction_part(ring, ring.end_pair - 1) +
                                                             1 - action_part(ring, ring.first_pair);
    if (exchange_is_needed())
        clear_parts(p, parts);
    for (int64_t step = 0; step < p->steps; step++) {
        pull_pairs(p->array[BODIES], p->array[PULLS], ring, standard);
        nbody_move(p, parts);
    }
}

void nbody_symmetric(Problem *p) {
    make_steps(p, true);
}

static void make_tuned_steps(Problem *p) {
    make_steps(p, false);
}

void nbody_tuned(Problem *p) {
    run_queued(make_tuned_steps, p);
}
