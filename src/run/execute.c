#include "execute.h"

const char *const PHASE_NAMES[PHASES] = {"allocate", "upload", "compute",
                                         "download", "free",   "produce"};

typedef struct {
    Run run;
    double since;
    bool leaves_host, traced;
} Stopwatch;

// The team shape is known after the checked run, so later runs fetch the trace only for its spans.
static Stopwatch stopwatch_start(const Storage *storage, bool checked) {
    const bool leaves_host = storage->leaves_host;
    timeline_reset(leaves_host && checked);
    return (Stopwatch){.leaves_host = leaves_host,
                       .traced = leaves_host && (checked || storage->point.workload->tasks[0].name),
                       .since = seconds_now()};
}

// Gives the time since the last lap to `phase`. In the host's memory only computing takes time.
static void lap(Stopwatch *watch, Phase phase) {
    const double now = seconds_now();
    if (watch->leaves_host || phase == COMPUTE)
        watch->run.seconds[phase] += now - watch->since;
    watch->since = now;
}

static Run stopwatch_stop(Stopwatch *watch) {
    watch->run.timeline = timeline_collect(watch->traced);
    watch->run.seconds[PRODUCE] = production_seconds();
    watch->run.seconds[COMPUTE] -= production_seconds();
    return watch->run;
}

// With GCC 12's runtime, a `target nowait` outside any parallel region leaves the thread pool in a
// state in which a later parallel loop may hang. A region of one thread avoids that.
static void run_variant(const Point *point, Problem *problem) {
#if !defined(__clang__)
#pragma omp parallel num_threads(1)
#endif
    point->variant.run(problem);
}

// Allocate, copy in, compute and copy out.
static void round_trip(Stopwatch *watch, const Point *point, Storage *storage, int64_t first_step,
                       int64_t steps, bool poison) {
    Problem problem = storage_problem(storage, point);
    problem.first_step = first_step;
    problem.steps = steps;
    storage_map(storage);
    lap(watch, ALLOCATE);
    if (poison) {
        storage_poison_device(storage);
        watch->since = seconds_now();
    }
    storage_upload(storage);
    lap(watch, UPLOAD);
    run_variant(point, &problem);
    lap(watch, COMPUTE);
    storage_download(storage, &problem);
    lap(watch, DOWNLOAD);
}

static Run copy_every_step(const Point *point, Storage *storage, int64_t steps, bool poison) {
    Stopwatch watch = stopwatch_start(storage, poison);
    for (int64_t step = 0; step < steps; step++) {
        round_trip(&watch, point, storage, step, 1, poison);
        storage_unmap(storage);
        lap(&watch, RELEASE);
    }
    return stopwatch_stop(&watch);
}

Run execute_from_start(const Point *point, Storage *storage, int64_t steps) {
    storage_unmap(storage);
    storage_reset(storage);
    if (point->data == COPY_EVERY_STEP)
        return copy_every_step(point, storage, steps, true);
    Stopwatch watch = stopwatch_start(storage, true);
    round_trip(&watch, point, storage, 0, steps, true);
    return stopwatch_stop(&watch);
}

Run execute_again(const Point *point, Storage *storage) {
    if (point->workload->restarts)
        storage_reset(storage);
    if (point->data == COPY_EVERY_STEP)
        return copy_every_step(point, storage, point->problem.steps, false);
    if (point->workload->restarts)
        storage_upload(storage);
    Problem problem = storage_problem(storage, point);
    Stopwatch watch = stopwatch_start(storage, false);
    run_variant(point, &problem);
    lap(&watch, COMPUTE);
    if (!storage->leaves_host)
        storage_download(storage, &problem);
    return stopwatch_stop(&watch);
}

double seconds_to_repeat(const Point *point, const Run *run) {
    if (point->data == RESIDENT)
        return run->seconds[COMPUTE] + run->seconds[PRODUCE];
    double total = 0;
    for (int phase = 0; phase < PHASES; phase++)
        total += run->seconds[phase];
    return total;
}
