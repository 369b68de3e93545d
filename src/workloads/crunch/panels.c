// Makes A on the device, a panel of rows at a time, when it does not fit.
#include "crunch.h"

void crunch_produce_on_device(const Problem *p, int64_t first, int64_t rows) {
    if (!in_panels(p))
        return;
    enum { RUN = 8192 }; // elements that a team writes at a time
    double *panel = p->array[MATRIX];
    const bool ones = p->option[INIT] == ONES;
    const uint64_t seed = p->seed;
    const int width = TEAM_WIDTH(p->block);
    const int64_t offset = (p->first_row + first) * p->n, count = rows * p->n,
                  runs = pieces_of(count, RUN);
    production_begin();
#pragma omp target teams distribute num_teams(team_count(runs)) thread_limit(width)
    for (int64_t run = 0; run < runs; run++) {
#pragma omp parallel
        {
            const int64_t end = smaller(count, (run + 1) * RUN);
            for (int64_t k = run * RUN + omp_get_thread_num(); k < end; k += team_width())
                panel[k] = crunch_input(ones, seed, MATRIX, offset + k);
        }
    }
    production_end();
}
