// Coalescing, and a reduction within each team: neighbouring threads read neighbouring vectors of
// a row. Each kernel is a target task with its dependencies. `tuned` waits for each before it
// launches the next; `tasks` creates all four and lets the dependencies order them.
#include "crunch.h"

#include "hardware.h"
#include "launch_queue.h"
#include "spin_wait.h"

// function_c reads a row as this many parts at once, which keeps more loads in flight.
enum { IN_FLIGHT = 4 };

// The elements of x or z that one team makes.
enum { CHUNK = GPU_OR_CPU(1024, 16384) };

// The widest team, and the threads that gather its sums.
enum { WIDEST = TEAM_WIDTH(1024), GATHERERS = 16 };

// The sum of every thread's value, in thread 0. Unlike a `reduction` clause it adds in a fixed
// order, so every run gives the same bits.
INLINE double sum_over_team(double value, double partial_sums[WIDEST]) {
    const int thread = omp_get_thread_num(), width = team_width();
    if (width == 1)
        return value;
    partial_sums[thread] = value;
#pragma omp barrier
    if (thread < GATHERERS) {
#pragma GCC unroll 4
        for (int other = thread + GATHERERS; other < width; other += GATHERERS)
            value += partial_sums[other];
        partial_sums[thread] = value;
    }
#pragma omp barrier
    if (thread == 0)
        UNROLLED_FOR (int other = 1; other < GATHERERS; other++)
            value += other < width ? partial_sums[other] : 0;
    return value;
}

// One team: the work is a 1/N share of function_c's, and needs no second stage this way.
static void tuned_a(const double *u, const double *v, double *s, int64_t n) {
#pragma omp target teams num_teams(1) thread_limit(TEAM_WIDTH(256)) nowait FUNCTION_A_DEPENDS
    {
        double partial_sums[WIDEST];
#pragma omp parallel
        {
            stamp_start(FUNCTION_A, 0);
            const int width = team_width();
            Doubles sums = {0};
#pragma GCC unroll 8
            for (int64_t k = omp_get_thread_num(); k < n / DOUBLES; k += width)
                sums += ((const Doubles *)u)[k] * ((const Doubles *)v)[k];
            double sum = 0;
            for (int lane = 0; lane < DOUBLES; lane++)
                sum += sums[lane];
            for (int64_t i = n - n % DOUBLES + omp_get_thread_num(); i < n; i += width)
                sum += u[i] * v[i];
            sum = sum_over_team(sum, partial_sums);
            if (omp_get_thread_num() == 0)
                *s = sum;
            stamp_end(FUNCTION_A);
        }
    }
}

static void tuned_b(const double *u, const double *v, double *x, int64_t first_row, int64_t rows,
                    int width) {
    const int64_t chunks = pieces_of(rows, CHUNK);
#pragma omp target teams distribute num_teams(team_count(chunks)) thread_limit(width) \
    nowait FUNCTION_B_DEPENDS
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
#pragma omp parallel
        {
            stamp_start(FUNCTION_B, chunk);
            const int64_t end = smaller(rows, (chunk + 1) * CHUNK);
            for (int64_t i = chunk * CHUNK + omp_get_thread_num(); i < end; i += team_width())
                x[i] = u[first_row + i] + v[first_row + i];
            stamp_end(FUNCTION_B);
        }
    }
}

// This thread's share of the sum of A[k] * x over [begin, end), with neighbouring threads on
// neighbouring vectors. When N is odd, a row may start or end in the middle of a vector.
INLINE double share_of_row(const double *A, int64_t begin, int64_t end, double x) {
    const int thread = omp_get_thread_num(), width = team_width();
    const int64_t body_begin = smaller(round_up(begin, DOUBLES), end);
    const int64_t vector_count = (end - body_begin) / DOUBLES;
    const Doubles *vectors = (const Doubles *)(A + body_begin);
    Doubles sums[IN_FLIGHT] = {0};
    const int64_t part = vector_count / IN_FLIGHT / WARP * WARP;
    int64_t k;
    for (k = thread; k < part; k += width)
        UNROLLED_FOR (int f = 0; f < IN_FLIGHT; f++)
            sums[f] += vectors[f * part + k] * x;
    for (k = IN_FLIGHT * part + thread; k < vector_count; k += width)
        sums[0] += vectors[k] * x;
    double sum = 0;
    UNROLLED_FOR (int e = 0; e < IN_FLIGHT * DOUBLES; e++)
        sum += sums[e / DOUBLES][e % DOUBLES];
    for (k = begin + thread; k < body_begin; k += width)
        sum += A[k] * x;
    for (k = body_begin + vector_count * DOUBLES + thread; k < end; k += width)
        sum += A[k] * x;
    return sum;
}

// A team for each row. `A` holds the rows from `first` on.
static void tuned_c(const double *A, const double *x, double *y, int64_t first, int64_t rows,
                    int64_t n, int width) {
#pragma omp target teams distribute num_teams(team_count(rows)) thread_limit(width) \
    nowait FUNCTION_C_DEPENDS
    for (int64_t row = 0; row < rows; row++) {
        double partial_sums[WIDEST];
#pragma omp parallel
        {
            note_team();
            stamp_start(FUNCTION_C, first + row);
            const double sum = sum_over_team(
                share_of_row(A, row * n, (row + 1) * n, x[first + row]), partial_sums);
            if (omp_get_thread_num() == 0)
                y[first + row] = sum;
            stamp_end(FUNCTION_C);
        }
    }
}

static void tuned_d(const double *s, const double *x, const double *y, double *z, int64_t first_row,
                    int64_t rows, int width) {
    const int64_t chunks = pieces_of(rows, CHUNK);
#pragma omp target teams distribute num_teams(team_count(chunks)) thread_limit(width) \
    nowait FUNCTION_D_DEPENDS
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
#pragma omp parallel
        {
            stamp_start(FUNCTION_D, chunk);
            const double scale = *s;
            const int64_t end = smaller(rows, (chunk + 1) * CHUNK);
            for (int64_t i = chunk * CHUNK + omp_get_thread_num(); i < end; i += team_width())
                z[i] = ((first_row + i) % 2 == 0 ? scale : 1) * x[i] + y[i];
            stamp_end(FUNCTION_D);
        }
    }
}

// The one panel is written again and again, so each function_c must end before the next begins.
static void launch_c(const Problem *p, int width) {
    for (int64_t first = 0; first < p->rows; first += panel_rows(p)) {
        const int64_t rows = smaller(panel_rows(p), p->rows - first);
        crunch_produce_on_device(p, first, rows);
        tuned_c(p->array[MATRIX], p->array[X], p->array[Y], first, rows, p->n, width);
        if (in_panels(p)) {
#pragma omp taskwait
        }
    }
}

void crunch_tuned(Problem *p) {
    const int width = TEAM_WIDTH(p->block);
    for (int64_t step = 0; step < p->steps; step++) {
        tuned_a(p->array[U], p->array[V], p->array[S], p->n);
#pragma omp taskwait
        tuned_b(p->array[U], p->array[V], p->array[X], p->first_row, p->rows, width);
#pragma omp taskwait
        launch_c(p, width);
#pragma omp taskwait
        tuned_d(p->array[S], p->array[X], p->array[Y], p->array[Z], p->first_row, p->rows, width);
#pragma omp taskwait
    }
}

static void launch_a_and_b(Problem *p) {
    tuned_a(p->array[U], p->array[V], p->array[S], p->n);
    tuned_b(p->array[U], p->array[V], p->array[X], p->first_row, p->rows, TEAM_WIDTH(p->block));
}

static void launch_c_and_d(const Problem *p) {
    const int width = TEAM_WIDTH(p->block);
    launch_c(p, width);
    tuned_d(p->array[S], p->array[X], p->array[Y], p->array[Z], p->first_row, p->rows, width);
}

static void run_graph(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++) {
        launch_a_and_b(p);
        launch_c_and_d(p);
#pragma omp taskwait
    }
}

// Making a panel is timed apart, from the host, so what follows it cannot wait in a queue.
static void queue_graph_in_panels(Problem *p) {
    for (int64_t step = 0; step < p->steps; step++) {
        run_queued(launch_a_and_b, p);
        launch_c_and_d(p);
#pragma omp taskwait
    }
}

// Without a queue, the runtime itself follows the graph. One host thread can keep it going, but the
// runtime defers tasks only in a team of two or more. The second thread stands aside: if it took
// tasks too, the two would pass each one back and forth, and meet at the driver's locks.
static void run_graph_deferred(Problem *p) {
    _Alignas(128) int64_t finished = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        run_graph(p);
        add_to_count(&finished, 1);
    } else {
        wait_for_count(&finished, 1);
    }
}

void crunch_tasks(Problem *p) {
    if (GPU_OR_CPU(false, true)) {
        run_graph(p); // each kernel fills the cores, so there is nothing to gain by deferring it
    } else if (launches_can_queue() && in_panels(p)) {
        queue_graph_in_panels(p);
    } else if (launches_can_queue()) {
        run_queued(run_graph, p);
    } else if (runs_on_gpu()) {
        run_graph_deferred(p);
    } else {
        // On a CPU, LLVM's runtime leaves the threads of nested teams marked with their nesting
        // level, and aborts if they later meet a reduction at that level. This moves it out of the
        // way.
#pragma omp parallel num_threads(1)
        run_graph_deferred(p);
    }
}
