// For a few thousand bodies, which are too few to fill a GPU with a thread each. A whole team sums
// the pulls on OWN bodies, and moves them in the same launch. Other teams still read the old
// places, so the new ones go to a second array.
#include "nbody.h"

enum { OWN = GPU_OR_CPU(4, 4 * DOUBLES), WIDTH = TEAM_WIDTH(128) };

// Each thread's share of each own body's pull, along x and along y. Padded against bank conflicts.
typedef struct {
    double along[2][OWN][WIDTH + 1];
} Shares;

INLINE void pull_on_group(const Body *bodies, int64_t n, int64_t first, Shares *shares) {
    const int thread = omp_get_thread_num();
    double x[OWN], y[OWN], pull_x[OWN] = {0}, pull_y[OWN] = {0};
    UNROLLED_FOR (int k = 0; k < OWN; k++) {
        x[k] = bodies[smaller(first + k, n - 1)].x;
        y[k] = bodies[smaller(first + k, n - 1)].y;
    }
#pragma GCC unroll 2
    for (int64_t j = thread; j < n; j += team_width()) {
        const double other_x = bodies[j].x, other_y = bodies[j].y;
        const double mass = MASS_FACTOR * bodies[j].mass;
        SIMD_FOR (int k = 0; k < OWN; k++) {
            const double dx = other_x - x[k], dy = other_y - y[k];
            const double square = fma(dx, dx, fma(dy, dy, TINY));
            const double strength =
                mass * scaled_inverse_cube(square, plain_rsqrt_estimate(square));
            pull_x[k] = fma(strength, dx, pull_x[k]);
            pull_y[k] = fma(strength, dy, pull_y[k]);
        }
    }
    UNROLLED_FOR (int k = 0; k < OWN; k++) {
        shares->along[0][k][thread] = pull_x[k];
        shares->along[1][k][thread] = pull_y[k];
    }
}

INLINE Body moved_body(Body body, const Shares *shares, int k, double dt) {
    Pull pull = {0, 0};
#pragma GCC unroll 8
    for (int thread = 0; thread < team_width(); thread++) {
        pull.x += shares->along[0][k][thread];
        pull.y += shares->along[1][k][thread];
    }
    return pulled(body, pull, dt);
}

void nbody_fused(Problem *p) {
    const int64_t n = p->n, groups = pieces_of(n, OWN);
    const double dt = p->option[DT];
    for (int64_t step = 0; step < p->steps; step++) {
        const Body *bodies = p->array[BODIES];
        Body *moved = p->array[MOVED];
#pragma omp target teams distribute num_teams(team_count(groups)) thread_limit(WIDTH)
        for (int64_t group = 0; group < groups; group++) {
            Shares shares;
#pragma omp parallel
            {
                note_team();
                const int64_t first = group * OWN;
                pull_on_group(bodies, n, first, &shares);
#pragma omp barrier
                for (int k = omp_get_thread_num(); k < OWN && first + k < n; k += team_width())
                    moved[first + k] = moved_body(bodies[first + k], &shares, k, dt);
            }
        }
        swap_arrays(p, BODIES, MOVED);
    }
}
