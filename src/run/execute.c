#include "execute.h"

#include "base/markers.h"
#include "base/ranks.h"
#include "base/registry.h"
#include "damage.h"
#include "pipeline.h"
#include "scalars.h"
#include "watchdog.h"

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

static void combine_ranks(Run *run) {
    Traffic *traffic = &run->traffic;
    ranks_reduce(run->seconds, PHASES, REDUCE_MOST);
    *traffic = (Traffic){ranks_most(traffic->seconds), ranks_most(traffic->exposed_seconds),
                         ranks_most(traffic->count), ranks_sum(traffic->bytes)};
}

static Run stopwatch_stop(Stopwatch *watch) {
    watch->run.timeline = timeline_collect(watch->traced);
    watch->run.seconds[PRODUCE] = production_seconds();
    watch->run.seconds[COMPUTE] -= production_seconds();
    combine_ranks(&watch->run);
    return watch->run;
}

// What was done since the last lap is the check's, and counts in no phase.
static void skip_lap(Stopwatch *watch) {
    watch->since = seconds_now();
}

static void compute(Stopwatch *watch, const Point *point, Storage *storage, int64_t first_step,
                    int64_t steps) {
    Problem problem = storage_kernel_problem(storage, point);
    problem.first_step = first_step;
    problem.steps = steps;
    exchange_serve(storage, &watch->run.traffic);
    Scalars scalars;
    scalars_watch(&scalars, storage);
    ranks_barrier();
    watchdog_enter_variant(watch->since);
    skip_lap(watch);
    point->variant.run(&problem);
    lap(watch, COMPUTE);
    watchdog_leave_variant(watch->since);
    storage_follow(storage, &problem);
    scalars_collect(&scalars, storage);
}

// Allocate, copy in, compute and copy out.
static void round_trip(Stopwatch *watch, const Point *point, Storage *storage, int64_t first_step,
                       int64_t steps, Outputs outputs) {
    storage_map(storage);
    lap(watch, ALLOCATE);
    if (outputs != UNCHECKED) {
        damage_guard_device(storage);
        if (outputs == POISONED)
            storage_poison_device(storage);
        else
            storage_upload(storage, OUTPUTS);
        skip_lap(watch);
    }
    storage_upload(storage, UPLOADED);
    lap(watch, UPLOAD);
    compute(watch, point, storage, first_step, steps);
    storage_download(storage);
    lap(watch, DOWNLOAD);
    if (outputs != UNCHECKED) {
        damage_search_device(storage);
        skip_lap(watch);
    }
}

static Run copy_every_step(const Point *point, Storage *storage, int64_t steps, Outputs outputs) {
    Stopwatch watch = stopwatch_start(storage, outputs == POISONED);
    for (int64_t step = 0; step < steps; step++) {
        round_trip(&watch, point, storage, step, 1, outputs);
        storage_unmap(storage);
        lap(&watch, RELEASE);
    }
    return stopwatch_stop(&watch);
}

// Where the data does not stay on the device.
static Run through_device(const Point *point, Storage *storage, int64_t steps, Outputs outputs) {
    return (point->data == PIPELINED ? pipeline_run : copy_every_step)(point, storage, steps,
                                                                       outputs);
}

Run execute_from_start(const Point *point, Storage *storage, int64_t steps) {
    storage_unmap(storage);
    storage_reset(storage);
    if (point->data != RESIDENT)
        return through_device(point, storage, steps, POISONED);
    Stopwatch watch = stopwatch_start(storage, true);
    round_trip(&watch, point, storage, 0, steps, POISONED);
    return stopwatch_stop(&watch);
}

static Run in_place(const Point *point, Storage *storage, int64_t steps) {
    Stopwatch watch = stopwatch_start(storage, false);
    compute(&watch, point, storage, 0, steps);
    return stopwatch_stop(&watch);
}

Run execute_again(const Point *point, Storage *storage) {
    if (point->workload->restarts) {
        storage_reset(storage);
        storage_upload(storage, UPDATED_ARRAYS);
    }
    if (point->data != RESIDENT)
        return through_device(point, storage, point->problem.steps, UNCHECKED);
    if (task_count(point->workload)) // tasks mark their own regions
        return in_place(point, storage, point->problem.steps);
    marker_start(0);
    const Run run = in_place(point, storage, point->problem.steps);
    marker_stop(0);
    return run;
}

void execute_over_results(const Point *point, Storage *storage, int64_t steps) {
    storage_rewind(storage);
    storage_upload(storage, UPDATED_ARRAYS);
    if (point->data != RESIDENT)
        through_device(point, storage, steps, AS_ON_HOST);
    else
        in_place(point, storage, steps);
}

void execute_other(Kernel *kernel, const Problem *start, Storage *storage) {
    storage_unmap(storage);
    timeline_reset(storage->leaves_host);
    storage_map(storage);
    damage_guard_device(storage);
    storage_poison_device(storage);
    storage_upload(storage, UPLOADED);
    Problem problem = *start;
    static Traffic untimed;
    exchange_serve(storage, &untimed);
    Scalars scalars;
    scalars_watch(&scalars, storage);
    kernel(&problem);
    storage_follow(storage, &problem);
    scalars_collect(&scalars, storage);
    damage_search_device(storage);
}

double seconds_to_repeat(const Point *point, const Run *run) {
    if (point->data == RESIDENT)
        return run->seconds[COMPUTE] + run->seconds[PRODUCE];
    double total = -run->overlap;
    for (int phase = 0; phase < PHASES; phase++)
        total += run->seconds[phase];
    return total;
}
