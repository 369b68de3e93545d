// A workload that is being debugged: it prints, leaves, crashes or hangs on request. Its facts say
// where its threads may run.
#include <locale.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "workload.h"

enum { NONE, PRINT, EXIT, SEGFAULT, ABORT, TRAP, OVERFLOW, HANG, BAD_FILL, BAD_KERNEL, SPIN };
static const char *const ACTS[] = {"none",     "print", "exit",     "segfault",   "abort", "trap",
                                   "overflow", "hang",  "bad-fill", "bad-kernel", "spin",  NULL};

static cpu_set_t cpus_of[2]; // the first two teams

__attribute__((constructor)) static void greet(void) {
    if (getenv("UNRULY_GREETS"))
        puts("{ a constructor's line }");
}

static int descend(int depth) {
    volatile char frame[1024] = {1};
    return depth < 0 ? 0 : descend(depth + frame[0]) + frame[1];
}

static void overflow_last_thread(void) {
#pragma omp parallel num_threads(host_threads())
    if (omp_get_thread_num() == omp_get_num_threads() - 1)
        descend(0);
}

static void misbehave(int act) {
    if (act == PRINT) {
        setlocale(LC_ALL, "");
        printf("{\"debug\": 1}\nno end of line");
        (void)!write(STDOUT_FILENO, "raw", 3);
    }
    if (act == EXIT || act == SEGFAULT)
        puts("last words");
    if (act == EXIT)
        exit(0);
    if (act == SEGFAULT)
        *(volatile char *)(uintptr_t)act = 1;
    if (act == ABORT)
        abort();
    if (act == TRAP)
        __builtin_trap();
    if (act == OVERFLOW)
        overflow_last_thread();
    if (act == HANG)
        for (;;)
            pause();
}

static void ones(Problem *p) {
    for (int64_t i = 0; i < p->n; i++)
        ((double *)p->array[0])[i] = 1;
}

static void unruly_ones(Problem *p) {
    const int act = (int)p->option[0];
    misbehave(act);
    double *out = p->array[0];
    const int64_t n = p->n, astray = act == BAD_KERNEL ? 1LL << 55 : 0;
#pragma omp target teams distribute parallel for thread_limit(4)
    for (int64_t i = 0; i < n; i++)
        do
            ((volatile double *)out)[i + astray] = 1;
        while (act == SPIN && ((volatile double *)out)[i] == 1);
#pragma omp teams num_teams(host_threads()) thread_limit(1)
#pragma omp parallel
    if (omp_get_team_num() < 2)
        sched_getaffinity(0, sizeof *cpus_of, &cpus_of[omp_get_team_num()]);
}

static Facts facts(const Problem *p) {
    cpu_set_t shared;
    CPU_AND(&shared, &cpus_of[0], &cpus_of[1]);
    return (Facts){{{"first_cpus", CPU_COUNT(&cpus_of[0])}, {"shared_cpus", CPU_COUNT(&shared)}}};
}

static Arrays arrays(const Problem *p) {
    return (Arrays){{{"out", F64, OUTPUT, p->n}, {"in", F64, INPUT, 1}}};
}

static double fill(const Problem *p, int array, int64_t index) {
    misbehave(p->option[0] == BAD_FILL ? ABORT : NONE);
    return 0;
}

static Cost cost(const Problem *p) {
    return (Cost){.bytes = 8 * (double)p->n};
}

static const Workload unruly = {.name = "unruly",
                                .size = {.initial = 9},
                                .options = {{"act", "what it does", NONE, .choices = ACTS}},
                                .arrays = arrays,
                                .fill = fill,
                                .cost = cost,
                                .reference = ones,
                                .variants = {{"tuned", "Misbehaves on request.", unruly_ones}},
                                .facts = facts};
REGISTER_WORKLOAD(unruly)
