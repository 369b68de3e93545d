// The options of `run`, and the points that are their product.
#pragma once

#include "arguments.h"
#include "base/point.h"
#include "values.h"

// The last axis changes fastest. Those that leave the arrays as they are come last.
enum {
    SIZE_AXIS,
    SEED_AXIS,
    FIRST_OPTION_AXIS,
    MEMORY_AXIS = FIRST_OPTION_AXIS + MAX_OPTIONS,
    VARIANT_AXIS,
    STEPS_AXIS,
    DATA_AXIS,
    THREADS_AXIS,
    BLOCK_AXIS,
    AXES
};

typedef struct {
    const Workload *workload;
    const char **variant_names;
    Parameter parameters[AXES]; // one without a name is unused
    Values values[AXES];
    Settings settings;
    int64_t points;
} Sweep;

extern const Parameter BLOCK_PARAMETER;

// Seconds. A file that hangs would hold up a class for the whole of the usual limit.
static const double LIMIT_FOR_FILES = 60;

// If a user's files come next, takes them, and their workloads replace the built-in ones.
bool take_library(Arguments *arguments);

// Leaves with the names of all workloads if the next argument is none of them. A library's only
// workload need not be named.
const Workload *take_workload(Arguments *arguments);

void sweep_describe(Sweep *sweep, const Workload *workload); // its parameters alone
void sweep_take(Sweep *sweep, Arguments *arguments); // the next option, or leaves with an error
void sweep_count_points(Sweep *sweep);               // after giving the other axes their defaults
void sweep_free(Sweep *sweep);

// False for a point that only repeats another, as a second --block does for a fixed team.
bool sweep_point(const Sweep *sweep, int64_t number, Point *point);

// Takes the next argument if it is one of the options that `run` and `ceilings` share.
bool take_common_setting(Arguments *arguments, Settings *settings);
bool take_device(Arguments *arguments, Settings *settings);
