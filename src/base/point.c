#include "point.h"

#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "fail.h"
#include "threads.h"

const char *const DATA_NAMES[] = {"resident", "copy", "pipelined", NULL};
const char *const MEMORY_NAMES[] = {"pinned", "pageable", NULL};

// Far beyond any memory, yet safe to round up to a tile.
static const double LARGEST_COUNTED_SIZE = 0x1p60;

const Settings DEFAULT_SETTINGS = {
    .spin = true, .budget_seconds = 1, .limit_seconds = 1800, .device = -1};

int64_t small_size(const Workload *workload) {
    return workload->small_size ? workload->small_size
                                : larger((int64_t)workload->size.least,
                                         smaller((int64_t)workload->size.initial, 64));
}

Parameter size_parameter(const Workload *workload) {
    Parameter size = workload->size;
    size.name = "size";
    size.help = size.help ? size.help : "the problem's size";
    size.least = fmax(size.least, 1);
    size.most = size.most > 0 ? size.most : INFINITY;
#ifdef OFFBENCH_EMULATED
    size.initial = (double)small_size(workload);
#endif
    return size;
}

Point point_default(const Workload *workload, int variant, const Settings *settings) {
    Point point = {.workload = workload,
                   .variant = variant_at(workload, variant),
                   .file = variant_file(workload, variant),
                   .problem = {.steps = 1, .seed = 1},
                   .block = DEFAULT_BLOCK,
                   .settings = settings};
    point_set_size(&point, size_parameter(workload).initial);
    for (int o = 0; o < option_count(workload); o++)
        point.problem.option[o] = workload->options[o].initial;
    return point;
}

void point_set_size(Point *point, double size) {
    point->size = size;
    point->problem.n = (int64_t)fmin(size, LARGEST_COUNTED_SIZE);
}

static void become(Point *point, const char *other) {
    const Variant asked = point->variant;
    const int index = variant_find(point->workload, other);
    if (index < 1 || index >= own_variant_count(point->workload))
        fail(EXIT_USAGE, "workload %s: %s falls back to '%s', which is not among its variants",
             point->workload->name, asked.name, other);
    point->fallback = other;
    point->variant = variant_at(point->workload, index);
    point->variant.name = asked.name;
    point->variant.idea = asked.idea;
    point->variant.fixed_team = asked.fixed_team;
}

// Decided once for the point, so that every run of the check has the kernel that is timed.
void point_take_fallback(Point *point) {
    Problem one_call = point->problem;
    one_call.steps = point->data == COPY_EVERY_STEP ? 1 : one_call.steps;
    const Fallback fallback =
        point->variant.fallback ? point->variant.fallback(&one_call) : (Fallback){0};
    if (!fallback.variant)
        return;
    point->block = fallback.block ? fallback.block : point->block;
    become(point, fallback.variant);
}

void point_note_fallback(Point *point, const char *other) {
    const Variant asked = point->variant;
    become(point, other);
    point->variant.run = asked.run; // looking at the data stays inside the time
    point->variant.arrays = asked.arrays;
}

const char *point_declines(const Point *point) {
    const Problem *problem = &point->problem;
    const char *reason = point->workload->declines ? point->workload->declines(problem) : NULL;
    return reason || !point->variant.declines ? reason : point->variant.declines(problem);
}

Arrays point_arrays(const Point *point, const Problem *problem) {
    return (point->variant.arrays ? point->variant.arrays : point->workload->arrays)(problem);
}

bool point_is_reference(const Point *point) {
    return point->variant.run == point->workload->reference;
}

bool point_leaves_host(const Point *point) {
    return !point_is_reference(point) && device_get()->own_memory;
}

int point_threads(const Point *point) {
    return point_is_reference(point) ? 1 : point->threads ? point->threads : cpu_thread_limit();
}

bool has_matrix_units(Type type) {
    const char *generation = device_get()->generation;
    const long number = *generation ? strtol(generation + strlen("sm_"), NULL, 10) : 0;
    return (type == F64 && (number == 80 || number >= 90)) || (type == I8 && number >= 80);
}

Cost point_cost(const Point *point) {
    Cost (*cost)(const Problem *) =
        point->variant.cost ? point->variant.cost : point->workload->cost;
    if (point->data != COPY_EVERY_STEP)
        return cost(&point->problem);
    // A call for each step cannot share a pass over memory between steps.
    Problem one_step = point->problem;
    one_step.steps = 1;
    const Cost step = cost(&one_step);
    const double steps = (double)point->problem.steps;
    return (Cost){step.flops * steps, step.bytes * steps, step.items * steps, step.type,
                  .int8_ops = step.int8_ops * steps};
}
