// Races between threads and between tasks, each beside a correct form that looks much the same.
#include "cases.h"

CASE(reduction_is_missing) {
    double total = 0;
#pragma omp target teams distribute parallel for map(total)
    for (int i = 0; i < N; i++)
        total += i; // data_race total
}

CASE(reduction_is_only_in_the_team) {
    double total = 0;
#pragma omp target teams distribute map(total)
    for (int row = 0; row < 10; row++) {
#pragma omp parallel for reduction(+ : total) // data_race total
        for (int i = 0; i < N; i++)
            total += i;
    }
}

CASE(reductions_are_there) {
    double total = 0, most = 0;
#pragma omp target teams distribute reduction(+ : total) reduction(max : most)
    for (int row = 0; row < 10; row++) {
        double own = 0;
#pragma omp parallel for reduction(+ : own)
        for (int i = 0; i < N; i++)
            own += i;
        total += own;
        most = own > most ? own : most;
    }
    exit(total != 10 * most || 2 * most != N * (N - 1));
}

CASE(inner_index_is_shared) {
    double *a = filled(1);
    int k;
#pragma omp target map(a[0 : N])
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        for (k = 0; k < 3; k++) // data_race k
            a[i] += k;
}

CASE(a_race_leads_astray) {
    double *a = filled(1);
#pragma omp target map(a[0 : N])
    {
        int offset = 0;
#pragma omp parallel num_threads(8)
        {
            offset = N + omp_get_thread_num(); // data_race offset
#pragma omp barrier
#pragma omp single
            a[offset] = 2; // only follows from the race
        }
    }
}

CASE(iterations_depend) {
    double *a = filled(1);
#pragma omp target teams distribute parallel for map(a[0 : N])
    for (int i = 0; i < N - 1; i++)
        a[i] = a[i + 1] / 2; // data_race a
}

CASE(histogram_is_plain) {
    int bins[7] = {0};
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        bins[i % 7]++; // data_race bins
}

CASE(histogram_is_atomic) {
    int bins[7] = {0};
    double sums[7] = {0};
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) {
#pragma omp atomic
        bins[i % 7]++;
#pragma omp atomic
        sums[i % 7] += 1;
    }
    exit(bins[0] != 143 || sums[0] != 143);
}

CASE(atomic_meets_a_plain_read) {
    int count = 0;
#pragma omp target teams distribute parallel for map(count)
    for (int i = 0; i < N; i++)
        if (count < N / 2) {
#pragma omp atomic
            count++; // data_race count
        }
}

CASE(critical_spans_teams) {
    int count = 0;
#pragma omp target teams distribute parallel for map(count)
    for (int i = 0; i < N; i++) {
#pragma omp critical
        count++; // data_race count
    }
}

CASE(critical_and_lock_are_in_one_team) {
    int count = 0, other = 0;
#pragma omp target map(count, other)
    {
        omp_lock_t guard;
        omp_init_lock(&guard);
#pragma omp parallel for
        for (int i = 0; i < N; i++) {
#pragma omp critical
            count++;
            omp_set_lock(&guard);
            other++;
            omp_unset_lock(&guard);
        }
        omp_destroy_lock(&guard);
    }
    exit(count != N || other != N);
}

enum { TEAMS = 9, WIDTH = 64 };

CASE(tile_lacks_its_barrier) {
    int out[TEAMS * WIDTH];
#pragma omp target teams num_teams(TEAMS) thread_limit(WIDTH) map(from : out)
    {
        int tile[WIDTH] = {0};
#pragma omp parallel
        {
            const int lane = omp_get_thread_num();
            tile[lane] = lane; // data_race tile
            out[omp_get_team_num() * WIDTH + lane] = tile[(lane + 1) % WIDTH];
        }
    }
}

CASE(kernel_gets_the_grid_it_asks_for) {
    int out[TEAMS * WIDTH], wrong = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(WIDTH) map(from : out)
    {
        int tile[WIDTH];
#pragma omp parallel
        {
            const int lane = omp_get_thread_num(), own = omp_get_team_num() * WIDTH + lane;
            tile[lane] = own;
#pragma omp barrier
            out[own] = tile[(lane + 1) % WIDTH];
        }
    }
    for (int i = 0; i < TEAMS * WIDTH; i++)
        wrong |= out[i] != i - i % WIDTH + (i + 1) % WIDTH;
    exit(wrong);
}

CASE(depend_is_missing) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(a[0 : N], b[0 : N])
    {
#pragma omp target nowait
        a[7] = 5;
#pragma omp target nowait
        b[0] = a[7]; // missing_dependence a
#pragma omp taskwait
    }
}

CASE(depend_names_another_element) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(a[0 : N], b[0 : N])
    {
#pragma omp target nowait depend(out : a[0])
        a[7] = 5;
#pragma omp target nowait depend(in : a[7])
        b[0] = a[7]; // missing_dependence a
#pragma omp taskwait
    }
}

CASE(writer_says_in) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(a[0 : N], b[0 : N])
    {
#pragma omp target nowait depend(in : a[0])
        b[0] = a[7];
#pragma omp target nowait depend(in : a[0])
        a[7] = 5; // missing_dependence a
#pragma omp taskwait
    }
}

CASE(order_is_through_a_third_task) {
    double *a = filled(1), *b = filled(2), *c = filled(3);
#pragma omp target data map(a[0 : N], b[0 : N], c[0 : N])
    {
#pragma omp target nowait depend(out : a[0])
        a[7] = 5;
#pragma omp target nowait depend(in : a[0]) depend(out : b[0])
        b[7] = a[7];
#pragma omp target nowait depend(in : b[0])
        c[7] = a[7] + b[7];
#pragma omp taskwait
    }
    exit(c[7] != 10);
}

CASE(tasks_take_their_own_parts) {
    double *a = filled(1), *b = filled(2);
#pragma omp target data map(to : a[0 : N]) map(b[0 : N])
    {
        for (int first = 0; first < 4; first++) {
#pragma omp target teams distribute parallel for nowait
            for (int i = first; i < N; i += 4)
                b[i] += a[0];
        }
#pragma omp taskwait
    }
}

CASE(host_reads_too_soon) {
    double *a = filled(1);
#pragma omp target nowait map(a[0 : N])
    a[7] = 5;
    show(a[7]); // missing_dependence a
#pragma omp taskwait
}

CASE(host_writes_too_soon) {
    double *a = filled(1), result;
#pragma omp target nowait map(to : a[0 : N]) map(from : result)
    result = a[7];
    a[7] = 5; // missing_dependence a
#pragma omp taskwait
    show(result);
}

CASE(host_works_on_something_else) {
    double *a = filled(1), *b = filled(2);
#pragma omp target nowait map(a[0 : N])
    a[7] = 5;
    b[7] = 6;
#pragma omp taskwait
    show(a[7] + b[7]);
}

CASE(data_region_ends_too_soon) {
    double *a = filled(1);
#pragma omp target data map(a[0 : N]) // missing_dependence a
    {
#pragma omp target nowait
        a[7] = 5;
    }
#pragma omp taskwait
}

CASE(update_does_not_wait) {
    double *a = filled(1);
#pragma omp target data map(to : a[0 : N])
    {
#pragma omp target nowait depend(out : a[0])
        a[7] = 5;
#pragma omp target update from(a[0 : N]) // missing_dependence a
#pragma omp taskwait
    }
}

CASE(kernel_does_not_wait_for_its_upload) {
    double *a = filled(1), result;
#pragma omp target enter data map(to : a[0 : N]) nowait depend(out : a[0])
#pragma omp target map(from : result)
    result = a[7]; // missing_dependence a
#pragma omp taskwait
    show(result);
}

CASE(pipeline_is_ordered) {
    double *a = filled(1), total = 0;
    for (int first = 0; first < N; first += N / 4) {
#pragma omp target enter data map(to : a[first : N / 4]) nowait depend(out : a[first])
#pragma omp target teams distribute parallel for map(a[first : N / 4]) nowait depend( \
        inout : a[first])
        for (int i = first; i < first + N / 4; i++)
            a[i] += 1;
#pragma omp target exit data map(from : a[first : N / 4]) nowait depend(inout : a[first])
#pragma omp task depend(in : a[first]) depend(inout : total) shared(total)
        total += a[first];
    }
#pragma omp taskwait depend(in : total)
    exit(total != 8);
}

CASE(other_ways_to_wait) {
    double *a = filled(1);
#pragma omp taskgroup
    {
#pragma omp target nowait map(a[0 : N])
        a[7] = 5;
    }
    show(a[7]);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp target nowait map(a[0 : N])
        a[7] = 6;
    }
    show(a[7]);
#pragma omp target nowait map(a[0 : N]) depend(out : a[0])
    a[7] = 7;
#pragma omp target map(a[0 : N]) depend(inout : a[0])
    a[7]++;
    exit(a[7] != 8);
}

CASE(taskwait_is_for_another_task) {
    double *a = filled(1), *b = filled(2);
#pragma omp target nowait map(a[0 : N]) depend(out : a[0])
    a[7] = 5;
#pragma omp target nowait map(b[0 : N]) depend(out : b[0])
    b[7] = 5;
#pragma omp taskwait depend(in : a[0])
    show(a[7]);
    show(b[7]); // missing_dependence b
#pragma omp taskwait
}

CASE(taskgroup_is_around_another_task) {
    double *a = filled(1), *b = filled(2);
#pragma omp target nowait map(a[0 : N])
    a[7] = 5;
#pragma omp taskgroup
    {
#pragma omp target nowait map(b[0 : N])
        b[7] = 5;
    }
    show(b[7]);
    show(a[7]); // missing_dependence a
#pragma omp taskwait
}

CASE(host_task_writes_the_input) {
    double *a = filled(1), result;
#pragma omp task depend(out : a[1])
    a[7] = 5;
#pragma omp target nowait map(a[0 : N], result) depend(in : a[0]) // missing_dependence a
    result = a[7];
#pragma omp taskwait
    show(result);
}

CASE(long_chain) {
    double *a = filled(1);
#pragma omp target data map(a[0 : N])
    {
        for (int step = 0; step < 3000; step++) {
#pragma omp target nowait depend(inout : a[0])
            a[step % N]++;
        }
#pragma omp taskwait
    }
    exit(a[7] != 4);
}
