// The input is the options of `offbench run`, between spaces. Every value that is accepted must be
// one that its option allows. No file is opened.
#include "commands/sweep.h"

#include <assert.h>
#include <string.h>

#include "base/fail.h"
#include "refusal.h"

static const char *const COLOURS[] = {"red", "green", NULL};

static const Workload swept = {
    .name = "swept",
    .size = {.initial = 4},
    .options = {{"count", "", 2, 1, 1000},
                {"real", "", 0.5, -1e30, 1e30, .real = true},
                {"any", ""},
                {"anyreal", "", .real = true},
                {"colour", "", .choices = COLOURS}},
    .variants = {{"naive"}, {"tuned", .fixed_team = true}},
};

static void check_value(const Parameter *parameter, double value) {
    assert(isfinite(value) || (value > 0 && strcmp(parameter->name, "size") == 0));
    assert(parameter->real || value == floor(value));
    if (parameter->choices)
        assert(parameter->choices[(int)value]);
    else if (parameter->least != 0 || parameter->most != 0)
        assert(value >= parameter->least && value <= parameter->most);
}

static void parse(Input input) {
    char *text = memcpy(allocate_or_fail(input.length + 1, 1), input.bytes, input.length);
    char **words = allocate_or_fail(input.length + 2, sizeof *words);
    for (int w = 0; text; w++)
        words[w] = strsep(&text, " ");
    static Sweep sweep;
    sweep_describe(&sweep, &swept);
    for (Arguments arguments = {.command = "run", .next = words}; *arguments.next;)
        sweep_take(&sweep, &arguments);
    sweep_count_points(&sweep);
    assert(sweep.points >= 1 && sweep.points <= MOST_POINTS);
    for (int axis = 0; axis < AXES; axis++)
        for (int v = 0; sweep.parameters[axis].name && v < sweep.values[axis].count; v++)
            check_value(&sweep.parameters[axis], sweep.values[axis].at[v]);
    Point point;
    sweep_point(&sweep, sweep.points - 1, &point);
    assert(point.problem.n >= 1 && point.problem.steps >= 1 && point.block >= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    call_until_refused(parse, (Input){(const char *)bytes, length});
    return 0;
}
