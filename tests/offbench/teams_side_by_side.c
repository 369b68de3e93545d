// Prints the sum of the team numbers, and how many threads ran a team. Three are on offer.
#include <omp.h>
#include <stdio.h>

int host_threads(void) {
    return 3;
}

static _Thread_local int has_run_a_team;

static int is_new_thread(void) {
    return has_run_a_team++ == 0;
}

int main(void) {
    int sum = 0, threads = 0;
#pragma omp target teams num_teams(10) thread_limit(1) reduction(+ : sum, threads) \
    map(tofrom : sum, threads)
    {
        sum += omp_get_team_num();
        threads += is_new_thread();
    }
    printf("%d %d\n", sum, threads);
}
