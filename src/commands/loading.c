// A workload says only which shapes its sizes give. To go back from a file's shape, this finds an
// axis that follows one unknown alone, and searches for the value that gives the file's extent.
#include "loading.h"

#include <string.h>

#include "base/elements.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/npy.h"

enum { SIZE, FIRST_OPTION, FIRST_LENGTH = FIRST_OPTION + MAX_OPTIONS };
enum { UNKNOWNS = FIRST_LENGTH + MAX_DATA_LENGTHS };

typedef struct {
    const Workload *workload;
    const char *folder;
    Parameter range[UNKNOWNS];
    bool is_open[UNKNOWNS];
    Problem problem; // with what is known so far
} ShapeSearch;

typedef struct {
    int array, axis; // the array is -1 where there is none
} Axis;

static Problem with_value(Problem problem, int unknown, double value) {
    if (unknown == SIZE)
        problem.n = (int64_t)value;
    else if (unknown < FIRST_LENGTH)
        problem.option[unknown - FIRST_OPTION] = value;
    else
        problem.length[unknown - FIRST_LENGTH] = (int64_t)value;
    return problem;
}

// -1 if these values give the array another role.
static int64_t extent_of(const ShapeSearch *search, Problem problem, Axis at) {
    const Array array = search->workload->arrays(&problem).at[at.array];
    const Role role = search->workload->arrays(&search->problem).at[at.array].role;
    return array.role == role ? shape_of(&array).extent[at.axis] : -1;
}

// One of two values in its range, neither 0, which often stands for "as large as --size".
static double trial_value(const Parameter *range, bool second) {
    const double first = fmin(fmax(range->initial, fmax(range->least, 2)), range->most);
    return !second ? first : 2 * first <= range->most ? 2 * first : fmax(range->least, 1);
}

// Whether an axis follows `unknown`, with `problem`'s values for the rest.
static bool follows(const ShapeSearch *search, Problem problem, Axis at, int unknown) {
    const Parameter *range = &search->range[unknown];
    const int64_t one = extent_of(search, with_value(problem, unknown, trial_value(range, 0)), at);
    const int64_t next = extent_of(search, with_value(problem, unknown, trial_value(range, 1)), at);
    return one != next && one >= 0 && next >= 0;
}

static bool follows_only(const ShapeSearch *search, Axis at, int unknown) {
    const Problem trial =
        with_value(search->problem, unknown, trial_value(&search->range[unknown], 0));
    for (int other = 0; other < UNKNOWNS; other++)
        if (search->is_open[other] && follows(search, trial, at, other) != (other == unknown))
            return false;
    return true;
}

// The size is found with any open options at their defaults.
static Axis find_axis(const ShapeSearch *search, int unknown, bool (*has_file)(const Array *)) {
    const Arrays arrays = search->workload->arrays(&search->problem);
    for (Axis at = {0}; at.array < array_count(&arrays); at.array++)
        for (at.axis = 0; has_file(&arrays.at[at.array]) && at.axis < MAX_ARRAY_AXES; at.axis++)
            if (unknown == SIZE ? follows(search, search->problem, at, SIZE)
                                : follows_only(search, at, unknown))
                return at;
    return (Axis){-1};
}

static bool has_inputs(const ShapeSearch *search) {
    const Arrays arrays = search->workload->arrays(&search->problem);
    for (int a = 0; a < array_count(&arrays); a++)
        if (is_input(&arrays.at[a]))
            return true;
    return false;
}

// A saved output serves where no input can.
static Axis axis_that_shows(const ShapeSearch *search, int unknown) {
    const Axis at = find_axis(search, unknown, is_input);
    const bool needs_output = unknown >= FIRST_LENGTH || !has_inputs(search);
    return at.array < 0 && needs_output ? find_axis(search, unknown, is_result) : at;
}

// The least value that gives the file's extent, which is taken to grow with it.
static double solve(const ShapeSearch *search, int unknown, Axis at) {
    const Parameter *range = &search->range[unknown];
    const Problem trial = with_value(search->problem, unknown, trial_value(range, 0));
    const Array array = search->workload->arrays(&trial).at[at.array];
    const int64_t wanted = npy_extent(search->folder, &array, at.axis);
    double value = fmax(range->least, unknown < FIRST_LENGTH) - 1; // gives too little
    for (double stride = 1; stride >= 1;) {
        const double next = value + stride;
        const bool too_little =
            next < range->most && extent_of(search, with_value(trial, unknown, next), at) < wanted;
        value = too_little ? next : value;
        stride = too_little ? 2 * stride : stride / 2;
    }
    if (extent_of(search, with_value(trial, unknown, value + 1), at) != wanted)
        fail(EXIT_USAGE, "%s/%s.npy: wrong shape: no %s%s that %s takes makes axis %d %ld long",
             search->folder, array.name, range->name ? "--" : "length",
             range->name ? range->name : "", search->workload->name, at.axis, wanted);
    return value + 1;
}

static void solve_others(ShapeSearch *search) {
    for (int unknown = FIRST_OPTION; unknown < UNKNOWNS; unknown++) {
        const Axis at = search->is_open[unknown] ? axis_that_shows(search, unknown) : (Axis){-1};
        if (at.array >= 0) {
            search->problem = with_value(search->problem, unknown, solve(search, unknown, at));
            search->is_open[unknown] = false;
        }
    }
}

// In the usual case it is the rows of a vector or a matrix, and a wrong file can be named as such.
static double size_from(const ShapeSearch *search, Axis at) {
    const Problem doubled = with_value(search->problem, SIZE, 2 * (double)search->problem.n);
    const Array one = search->workload->arrays(&search->problem).at[at.array];
    const Array next = search->workload->arrays(&doubled).at[at.array];
    if (one.third || one.rows != search->problem.n || next.rows != doubled.n)
        return solve(search, SIZE, at);
    const double size = (double)npy_rows(search->folder, &one, &next);
    const Parameter *range = &search->range[SIZE];
    if (size < range->least || size > range->most)
        fail(EXIT_USAGE, "%s/%s.npy: wrong shape: %s takes sizes from %.0f to %.0f, not %.0f",
             search->folder, one.name, search->workload->name, range->least, range->most, size);
    return size;
}

static bool gives_same_shapes(const ShapeSearch *search, Problem other) {
    const Arrays ours = search->workload->arrays(&search->problem);
    const Arrays theirs = search->workload->arrays(&other);
    for (int a = 0; a < array_count(&ours); a++)
        if (strcmp(shape_text(shape_of(&ours.at[a])).text,
                   shape_text(shape_of(&theirs.at[a])).text) != 0)
            return false;
    return true;
}

static void solve_size(ShapeSearch *search, const Values *asked) {
    const Axis at = axis_that_shows(search, SIZE);
    search->is_open[SIZE] = false;
    if (at.array < 0 && !asked->count && search->problem.length[0] > 0)
        search->problem.n = search->problem.length[0];
    if (at.array < 0)
        return;
    search->problem.n = (int64_t)size_from(search, at);
    for (int v = 0; v < asked->count; v++)
        if (asked->at[v] > 0x1p60 ||
            extent_of(search, search->problem, at) !=
                extent_of(search, with_value(search->problem, SIZE, asked->at[v]), at))
            fail(EXIT_USAGE, "%s/%s.npy sets the size to %ld; leave --size out", search->folder,
                 search->workload->arrays(&search->problem).at[at.array].name, search->problem.n);
}

static ShapeSearch search_for(const Sweep *sweep) {
    const Workload *workload = sweep->workload;
    ShapeSearch search = {workload,
                          sweep->settings.load,
                          {sweep->parameters[SIZE_AXIS]},
                          {true},
                          point_default(workload, 0, &sweep->settings).problem};
    for (int o = 0; o < MAX_OPTIONS; o++) {
        const Values *given = &sweep->values[FIRST_OPTION_AXIS + o];
        Parameter option = workload->options[o];
        for (int v = 0; v < given->count; v++)
            if (input_file_of(&option, given->at[v]))
                fail(EXIT_USAGE, "--load and a file for --%s both give the inputs; choose one",
                     option.name);
        if (given->count)
            search.problem.option[o] = given->at[0];
        option.most = option.least == 0 && option.most == 0 ? INFINITY : option.most;
        search.range[FIRST_OPTION + o] = option;
        search.is_open[FIRST_OPTION + o] =
            option.name && !given->count && !option.real && !option.choices;
    }
    for (int unknown = FIRST_LENGTH; unknown < UNKNOWNS; unknown++) {
        search.range[unknown] = (Parameter){.initial = 1 << 16, .most = INFINITY};
        search.is_open[unknown] = workload->survey;
    }
    for (int unknown = 0; unknown < UNKNOWNS; unknown++)
        search.range[unknown].most = fmin(search.range[unknown].most, 0x1p50);
    return search;
}

static void take_shapes(Sweep *sweep) {
    ShapeSearch search = search_for(sweep);
    solve_others(&search);
    solve_size(&search, &sweep->values[SIZE_AXIS]);
    solve_others(&search);
    for (int unknown = FIRST_LENGTH; unknown < UNKNOWNS; unknown++)
        if (search.is_open[unknown] &&
            !gives_same_shapes(&search, with_value(search.problem, unknown, 1 << 16)))
            fail(EXIT_USAGE, "%s cannot be loaded: no file's shape shows its length[%d]",
                 sweep->workload->name, unknown - FIRST_LENGTH);
    sweep->parameters[SIZE_AXIS].initial = (double)search.problem.n;
    for (int o = 0; o < MAX_OPTIONS; o++) {
        double *usual = &sweep->parameters[FIRST_OPTION_AXIS + o].initial;
        if (!gives_same_shapes(&search, with_value(search.problem, FIRST_OPTION + o, *usual)))
            *usual = search.problem.option[o];
    }
    memcpy(sweep->settings.loaded_lengths, search.problem.length, sizeof search.problem.length);
}

// Also gives the data its identity.
static void inspect_files(Sweep *sweep) {
    uint64_t *digest = &sweep->settings.loaded_digest;
    Point point = point_default(sweep->workload, 0, &sweep->settings);
    const Arrays usual = sweep->workload->arrays(&point.problem);
    for (int64_t number = 0; number < sweep->points; number++) {
        sweep_point(sweep, number, &point);
        const Arrays arrays = sweep->workload->arrays(&point.problem);
        for (int a = 0; a < array_count(&arrays); a++) {
            if (is_input(&usual.at[a]) && !is_input(&arrays.at[a]))
                fail(EXIT_USAGE, "%s/%s.npy would be ignored: with these options %s is generated",
                     sweep->settings.load, arrays.at[a].name, arrays.at[a].name);
            if (number == 0 && is_input(&arrays.at[a]))
                *digest = scramble(*digest + npy_digest(sweep->settings.load, &arrays.at[a]));
        }
    }
}

void load_and_count_points(Sweep *sweep) {
    if (sweep->settings.load)
        take_shapes(sweep);
    sweep_count_points(sweep);
    if (sweep->settings.load)
        inspect_files(sweep);
}
