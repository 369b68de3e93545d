#include "omp.h"

#include <unistd.h>

#include "machine.h"

int omp_get_thread_num(void) {
    return 0;
}

int omp_get_level(void) {
    return 0;
}

int omp_get_ancestor_thread_num(int level) {
    return 0;
}

int omp_get_num_threads(void) {
    return 1;
}

int omp_get_max_threads(void) {
    return 1;
}

int omp_get_num_procs(void) {
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

int omp_get_team_num(void) {
    return 0;
}

int omp_get_num_teams(void) {
    return 1;
}

int omp_get_proc_bind(void) {
    return 0;
}

double omp_get_wtime(void) {
    return 1e-9 * (double)clock_ns();
}
