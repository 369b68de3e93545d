// A thread for each body, reading all others from global memory.
#include "nbody.h"

INLINE Pull sum_of_parts(const Pull *pulls, int64_t parts, int64_t n, int64_t i) {
    Pull sum = {0, 0};
#pragma GCC unroll 16
    for (int64_t part = 0; part < parts; part++) {
        sum.x += pulls[part * n + i].x;
        sum.y += pulls[part * n + i].y;
    }
    return sum;
}

static void sum_over_pieces(const Problem *p, int64_t parts) {
    const Pull *pulls = p->array[PULLS];
    Pull *totals = p->array[TOTAL_PULLS];
    const int64_t n = p->n;
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
    for (int64_t i = 0; i < n; i++)
        totals[i] = sum_of_parts(pulls, parts, n, i);
    exchange_sum(p, TOTAL_PULLS);
}

static void move(const Problem *p, const Pull *pulls, int64_t parts) {
    Body *bodies = p->array[BODIES];
    const int64_t n = p->n;
    const double dt = p->option[DT];
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
    for (int64_t i = 0; i < n; i++)
        bodies[i] = pulled(bodies[i], sum_of_parts(pulls, parts, n, i), dt);
}

void nbody_move(const Problem *p, int64_t parts) {
    if (exchange_is_needed()) {
        sum_over_pieces(p, parts);
        move(p, p->array[TOTAL_PULLS], 1);
    } else {
        move(p, p->array[PULLS], parts);
    }
}

void nbody_naive(Problem *p) {
    const Body *bodies = p->array[BODIES];
    Pull *pulls = p->array[PULLS];
    const int64_t n = p->n, first = p->first_row, end = first + p->rows;
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute parallel for simd thread_limit(p->block)
        for (int64_t i = 0; i < n; i++) {
            double x = 0, y = 0;
            for (int64_t j = first; j < end; j++) {
                const double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
                const double square = dx * dx + dy * dy;
                const double strength = square > 0 ? bodies[j].mass / (square * sqrt(square)) : 0;
                x += strength * dx;
                y += strength * dy;
            }
            pulls[i] = (Pull){x, y};
        }
        nbody_move(p, 1);
    }
}
