// Newton's third law: each pair is worked out once, and pulls on both of its bodies.
//
// The bodies are cut into blocks, and a team, which is one warp, takes a pair of blocks. Each lane
// keeps OWN bodies of the first in registers. Those of the second come as visitors, one for each
// lane, and pass round the warp by shuffles, gathering their reactions on the way:
//
//   +--> lane 31 --> ... --> lane 1 --> lane 0 --+      a visitor: x, y, mass, and its pull so far
//   +--------------------------------------------+
//
// pulls[J][i] is the pull of block J on body i. One team writes it, and nbody_move adds the blocks
// in order, so there are no atomics, and every run gives the same bits.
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

// The blocks form a ring, and each meets itself and those up to half way round. Within a block
// every pair comes up both ways, so there the reactions are dropped.
static void pull_pairs(const Body *bodies, Pull *pulls, int64_t n) {
    const int64_t length = block_length(n);
    const int blocks = (int)pieces_of(n, length), pairs = blocks * (blocks + 1) / 2;
#pragma omp target teams distribute num_teams(team_count(pairs)) thread_limit(WARP)
    for (int pair = 0; pair < pairs; pair++) {
        TeamScratch scratch;
#pragma omp parallel
        if (team_has_width(WARP)) {
            note_team();
            const int home = pair % blocks, away = (home + pair / blocks) % blocks;
            meet_blocks(bodies, (Block){home * length, smaller((home + 1) * length, n)},
                        (Block){away * length, smaller((away + 1) * length, n)}, pulls + away * n,
                        home == away ? NULL : pulls + home * n, &scratch);
        }
    }
}

int64_t nbody_block_count(int64_t n) {
    return pieces_of(n, block_length(n));
}

void nbody_symmetric(Problem *p) {
    if (GPU_OR_CPU(false, (double)p->n < 64 * sqrt(host_threads()))) { // too few to share out
        nbody_naive(p);
        return;
    }
    for (int64_t step = 0; step < p->steps; step++) {
        pull_pairs(p->array[BODIES], p->array[PULLS], p->n);
        nbody_move(p, nbody_block_count(p->n));
    }
}
