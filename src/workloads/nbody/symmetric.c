// Newton's third law: each pair is worked out once, and pulls on both of its bodies.
//
// The bodies are cut into blocks, and a team, which is one warp, takes a pair of blocks. Each lane
// keeps OWN bodies of the first in registers. Those of the second come as visitors, one for each
// lane, and pass round the warp by shuffles, gathering their reactions on the way:
//
//   +--> lane 31 --> ... --> lane 1 --> lane 0 --+      a visitor: x, y, mass, and its pull so far
//   +--------------------------------------------+
//
// Each team writes its own places in `pulls`, and nbody_move adds the parts in order, so there are
// no atomics, and every run gives the same bits.
#include "nbody.h"

#include "shuffle.h"

enum {
    OWN = GPU_OR_CPU(8, 128),
    LANES = GPU_OR_CPU(1, 2 * DOUBLES), // of a CPU's vectors, each with its own sum of reactions
    GROUP = WARP * OWN,
    MOST_BLOCKS = GPU_OR_CPU(192, 32), // more share the work out better, and lengthen `pulls`
};

typedef struct {
    double x[OWN], y[OWN], mass[OWN], pull_x[OWN], pull_y[OWN];
} OwnBodies;

enum { X, Y, MASS, PULL_X, PULL_Y, VISITOR_FIELDS };

typedef struct {
    int64_t begin, end;
} Block;

static int64_t block_length(int64_t n) {
    return round_up(pieces_of(n, MOST_BLOCKS), GROUP);
}

// With r near 1/|d| and e = 1 - |d|^2 r^2, 1/|d|^3 is r^3 (1 + 3/2 e + 15/8 e^2) to full precision.
// Completing the square makes that 15/8 r^3 ((e + 2/5)^2 + 28/75). The masses carry the 15/8, which
// leaves five operations for a root and a division.
#define MASS_FACTOR (15.0 / 8)

INLINE double scaled_inverse_cube(double square) {
    const double r = rsqrt_estimate(square), r2 = r * r, shifted = fma(-square, r2, 7.0 / 5);
    return r * r2 * fma(shifted, shifted, 28.0 / 75);
}

// Past the end of a block come massless bodies.
INLINE Body body_or_massless(const Body *bodies, int64_t i, Block block) {
    Body body = bodies[smaller(i, block.end - 1)];
    body.mass = i < block.end ? MASS_FACTOR * body.mass : 0;
    return body;
}

INLINE void meet_visitor(OwnBodies *own, double visitor[VISITOR_FIELDS]) {
    double reaction_x[LANES] = {visitor[PULL_X]}, reaction_y[LANES] = {visitor[PULL_Y]};
    REGISTER_FOR (int first = 0; first < OWN; first += LANES)
        SIMD_FOR (int lane = 0; lane < LANES; lane++) {
            const int k = first + lane;
            const double dx = visitor[X] - own->x[k], dy = visitor[Y] - own->y[k];
            const double strength = scaled_inverse_cube(fma(dx, dx, fma(dy, dy, TINY)));
            const double action = strength * visitor[MASS], reaction = strength * own->mass[k];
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
    visitor[PULL_X] = reaction_x[0];
    visitor[PULL_Y] = reaction_y[0];
}

// After WARP turns a visitor is back with its lane. `reactions` is NULL if they are not wanted.
INLINE void meet_block(OwnBodies *own, const Body *bodies, Block block, Pull *reactions,
                       bool is_first, TeamScratch *scratch) {
    for (int64_t first = block.begin; first < block.end; first += WARP) {
        const int64_t j = first + team_thread();
        const bool kept = reactions && j < block.end;
        const Body body = body_or_massless(bodies, j, block);
        const Pull so_far = kept && !is_first ? reactions[j] : (Pull){0, 0};
        double visitor[VISITOR_FIELDS] = {body.x, body.y, body.mass, so_far.x, so_far.y};
#pragma GCC unroll 1
        for (int turn = 0; turn < WARP; turn++) {
            meet_visitor(own, visitor);
            warp_shuffle(visitor, VISITOR_FIELDS, team_thread() + 1, scratch);
        }
        if (kept)
            reactions[j] = (Pull){visitor[PULL_X], visitor[PULL_Y]};
    }
}

INLINE void meet_blocks(const Body *bodies, Block home, Block away, Pull *actions, Pull *reactions,
                        TeamScratch *scratch) {
    for (int64_t first = home.begin; first < home.end; first += GROUP) {
        const int64_t i = first + team_thread();
        OwnBodies own = {0};
        REGISTER_FOR (int k = 0; k < OWN; k++) {
            const Body body = body_or_massless(bodies, i + k * WARP, home);
            own.x[k] = body.x;
            own.y[k] = body.y;
            own.mass[k] = body.mass;
        }
        meet_block(&own, bodies, away, reactions, first == home.begin, scratch);
        REGISTER_FOR (int k = 0; k < OWN; k++)
            if (i + k * WARP < home.end)
                actions[i + k * WARP] = (Pull){own.pull_x[k], own.pull_y[k]};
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

static void pull_pairs(const Body *bodies, Pull *pulls, int64_t n, int64_t first_row,
                       int64_t rows) {
    const Ring ring = ring_of(n, first_row, rows);
    const int blocks = ring.blocks, first_pair = ring.first_pair,
              pairs = ring.end_pair - first_pair;
    const int64_t length = ring.length, first_part = action_part(ring, first_pair);
#pragma omp target teams distribute num_teams(team_count(pairs)) thread_limit(WARP)
    for (int pair = first_pair; pair < first_pair + pairs; pair++) {
        TeamScratch scratch;
#pragma omp parallel
        if (team_has_width(WARP)) {
            note_team();
            const Ring all = {n, length, blocks}; // made here, since a struct would be mapped
            const int home = pair % blocks, away = (home + pair / blocks) % blocks;
            Pull *actions = pulls + (action_part(all, pair) - first_part) * n;
            Pull *reactions = pulls + (reaction_part(all, pair) - first_part) * n;
            meet_blocks(bodies, block_at(all, home), block_at(all, away), actions,
                        home == away ? NULL : reactions, &scratch);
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

void nbody_symmetric(Problem *p) {
    const Ring ring = ring_of(p->n, p->first_row, p->rows);
    const int parts = ring.end_pair == ring.first_pair ? 0
                                                       : reaction_part(ring, ring.end_pair - 1) +
                                                             1 - action_part(ring, ring.first_pair);
    if (exchange_is_needed())
        clear_parts(p, parts);
    for (int64_t step = 0; step < p->steps; step++) {
        pull_pairs(p->array[BODIES], p->array[PULLS], p->n, p->first_row, p->rows);
        nbody_move(p, parts);
    }
}
