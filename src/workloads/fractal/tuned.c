// Loop unrolling with a deferred escape test, and cyclic scheduling for load balance.
#include "fractal.h"

// A thread follows PIXELS neighbours at once, and a team takes a RUN of one row.
enum { PIXELS = GPU_OR_CPU(1, 4 * DOUBLES), BATCH = 16, RUN = 1024 };

typedef struct {
    double x[PIXELS], y[PIXELS];
} Orbits;

INLINE bool all_inside(const Orbits *z) {
    int64_t inside = 0;
    UNROLLED_FOR (int k = 0; k < PIXELS; k++)
        inside += is_inside(z->x[k], z->y[k]);
    return inside == PIXELS;
}

// An orbit that has left never comes back (infinity and NaN count as outside), so one test after
// a batch of iterations is enough. The batch in which an orbit leaves is made again, with tests.
INLINE void count_iterations(int64_t counts[PIXELS], double re, const double im[PIXELS],
                             int limit) {
    Orbits z = {0};
    int made = 0;
    for (; made <= limit - BATCH; made += BATCH) {
        Orbits ahead = z;
        UNROLLED_FOR (int b = 0; b < BATCH; b++)
            UNROLLED_FOR (int k = 0; k < PIXELS; k++)
                iterate(&ahead.x[k], &ahead.y[k], re, im[k]);
        if (!all_inside(&ahead))
            break;
        z = ahead;
    }
    UNROLLED_FOR (int k = 0; k < PIXELS; k++)
        counts[k] = made;
    for (int64_t inside = 1; made < limit && inside; made++) {
        inside = 0;
        UNROLLED_FOR (int k = 0; k < PIXELS; k++) {
            const int64_t stays = is_inside(z.x[k], z.y[k]);
            counts[k] += stays;
            inside |= stays;
            iterate(&z.x[k], &z.y[k], re, im[k]);
        }
    }
}

void fractal_tuned(Problem *p) {
    int32_t *counts = p->array[COUNTS];
    const int n = (int)p->n, limit = (int)p->option[ITERATIONS];
    const double left = p->option[LEFT], bottom = p->option[BOTTOM], pitch = p->option[SPAN] / n;
    const int64_t runs_a_row = pieces_of(n, RUN), runs = n * runs_a_row;
    for (int64_t step = 0; step < p->steps; step++) {
        // Rows differ greatly in work, so the runs are dealt out in turn.
#pragma omp target teams distribute dist_schedule(static, 1) num_teams(team_count(runs)) \
    thread_limit(TEAM_WIDTH(p->block))
        for (int64_t run = 0; run < runs; run++) {
#pragma omp parallel
            {
                note_team();
                const int64_t i = run / runs_a_row;
                const int begin = (int)(run % runs_a_row) * RUN, end = (int)smaller(begin + RUN, n);
                for (int j = begin + omp_get_thread_num() * PIXELS; j < end;
                     j += team_width() * PIXELS) {
                    double im[PIXELS];
                    int64_t found[PIXELS];
                    UNROLLED_FOR (int k = 0; k < PIXELS; k++)
                        im[k] = fma(j + k, pitch, bottom);
                    count_iterations(found, fma((double)i, pitch, left), im, limit);
                    for (int k = 0; k < PIXELS && j + k < end; k++)
                        counts[i * n + j + k] = (int32_t)found[k];
                }
            }
        }
    }
}
