// The gprof build has no OpenMP, because gprof gives an outlined loop's time to the wrong symbol.
// These stand in for the runtime: one team of one thread.
#pragma once

int omp_get_thread_num(void);
int omp_get_level(void);
int omp_get_ancestor_thread_num(int level);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int omp_get_num_procs(void);
int omp_get_team_num(void);
int omp_get_num_teams(void);
int omp_get_proc_bind(void);
double omp_get_wtime(void);
