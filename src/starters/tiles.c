// tiles: each of n teams fills a 32 x 32 tile in shared memory, and reads it back into its row of
// `out`. Each access is repeated, so that bank conflicts show in the time.
//
// To check and time it beside the built-in variants:  offbench run tiles mine.c
// The arrays are already on the device. `p` is not, so copy what a loop needs into local variables.
#include "workload.h"

enum { OUT };                              // arrays
enum { ROWS, WRITE, READ, PAD, ACCESSES }; // options
enum { SIDE = 32 };

static void kernel(Problem *p) {
    int32_t *out = p->array[OUT];
    const int64_t n = p->n, accesses = (int64_t)p->option[ACCESSES];
    for (int64_t step = 0; step < p->steps; step++) {
#pragma omp target teams distribute thread_limit(p->block)
        for (int64_t t = 0; t < n; t++) {
            volatile int32_t tile[SIDE][SIDE];
#pragma omp parallel for
            for (int id = 0; id < SIDE * SIDE; id++)
                for (int64_t k = 0; k < accesses; k++)
                    tile[id / SIDE][id % SIDE] = id;
#pragma omp parallel for
            for (int id = 0; id < SIDE * SIDE; id++)
                for (int64_t k = 0; k < accesses; k++)
                    out[t * SIDE * SIDE + id] = tile[id / SIDE][id % SIDE];
        }
    }
}

static const char *declines(const Problem *p) {
    const bool is_usual =
        p->option[ROWS] + p->option[WRITE] + p->option[READ] + p->option[PAD] == 0;
    return is_usual ? NULL : "it is written for the default layout";
}

REGISTER_VARIANT(tiles, kernel, .declines = declines)
