#include "sweep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/registry.h"
#include "base/survey.h"
#include "compile.h"
#include "library.h"
#include "measure/measure.h"
#include "output/output.h"

enum { MOST_PIECES = 100000 };

const Parameter BLOCK_PARAMETER = {"block", "threads a team", DEFAULT_BLOCK, 1, 1 << 20};

bool take_library(Arguments *arguments) {
    if (!names_workload_file(*arguments->next))
        return false;
    library_load(take_and_compile(arguments));
    return true;
}

const Workload *take_workload(Arguments *arguments) {
    const char *name = *arguments->next;
    if (registry_source() && !registry_at(1) && (!name || name[0] == '-'))
        return registry_at(0);
    const Workload *workload = name ? registry_find(name) : NULL;
    if (workload) {
        arguments->next++;
        return workload;
    }
    char names[1024] = "";
    for (int w = 0; registry_at(w); w++)
        snprintf(names + strlen(names), sizeof names - strlen(names), " %s", registry_at(w)->name);
    if (registry_source() && (!name || name[0] == '-'))
        fail(EXIT_USAGE, "%s holds several workloads; after the files, name one of:%s",
             registry_source()->names, names);
    if (!name || name[0] == '-')
        fail(EXIT_USAGE, "%s needs a workload first, one of:%s", arguments->command, names);
    fail(EXIT_USAGE, "unknown workload '%s'; the workloads are:%s; or name a .c file", name, names);
}

static bool has_files(const Workload *workload) {
    return variant_count(workload) > own_variant_count(workload);
}

void sweep_describe(Sweep *sweep, const Workload *workload) {
    *sweep = (Sweep){.workload = workload, .settings = DEFAULT_SETTINGS};
    if (has_files(workload))
        sweep->settings.limit_seconds = LIMIT_FOR_FILES;
    sweep->variant_names = allocate_or_fail(variant_count(workload) + 1, sizeof(char *));
    for (int v = 0; v < variant_count(workload); v++)
        sweep->variant_names[v] = variant_at(workload, v).name;
    Parameter *axis = sweep->parameters;
    axis[SIZE_AXIS] = size_parameter(workload);
    axis[SEED_AXIS] = (Parameter){"seed", "of the generated inputs", 1, 0, 0x1p53 - 1};
    axis[MEMORY_AXIS] = (Parameter){"memory", "the host's arrays", .choices = MEMORY_NAMES};
    axis[VARIANT_AXIS] = (Parameter){"variant", "or all", default_variant(workload),
                                     .choices = sweep->variant_names};
    axis[STEPS_AXIS] = (Parameter){"steps", "steps in one timed run", 1, 1, 1e15};
    axis[DATA_AXIS] = (Parameter){
        "data", "stays on the device, is copied in every step, or flows through in pieces",
        .choices = DATA_NAMES};
    axis[THREADS_AXIS] = (Parameter){"threads", "CPU threads; 0 for all", 0, 0, 1 << 16};
    axis[BLOCK_AXIS] = BLOCK_PARAMETER;
    memcpy(axis + FIRST_OPTION_AXIS, workload->options, MAX_OPTIONS * sizeof *axis);
}

static bool take_number(Arguments *arguments, Parameter parameter, double *number) {
    const char *text = take_value(arguments, parameter.name);
    if (text)
        *number = value_parse(&parameter, text);
    return text;
}

static bool take_text(Arguments *arguments, const char *name, const char **setting) {
    const char *text = take_value(arguments, name);
    if (text)
        *setting = text;
    return text;
}

bool take_device(Arguments *arguments, Settings *settings) {
    double number;
    if (!take_number(arguments, (Parameter){"device", .most = 1 << 16}, &number))
        return false;
    settings->device = (int)number;
    return true;
}

bool take_common_setting(Arguments *arguments, Settings *settings) {
    if (take_flag(arguments, "json"))
        settings->json = true;
    else if (take_flag(arguments, "no-spin"))
        settings->spin = false;
    else
        return take_text(arguments, "out", &settings->out) ||
               take_text(arguments, "study-label", &output_study) ||
               take_text(arguments, "machine-label", &output_machine) ||
               take_number(arguments, (Parameter){"budget", .most = 1e6, .real = true},
                           &settings->budget_seconds);
    return true;
}

static bool take_run_setting(Arguments *arguments, Settings *settings) {
    static const char *const VERIFY[] = {"auto", "full", NULL};
    double number;
    if (take_flag(arguments, "force"))
        settings->force = true;
    else if (take_flag(arguments, "dry-run"))
        settings->dry_run = true;
    else if (take_flag(arguments, "run-once"))
        settings->run_once = true;
    else if (take_flag(arguments, "mpi"))
        settings->mpi = true;
    else if (take_number(arguments, (Parameter){"verify", .choices = VERIFY}, &number))
        settings->verify_full = number == 1;
    else if (take_number(arguments, (Parameter){"repeats", .least = 1, .most = MOST_SAMPLES_TIMED},
                         &number))
        settings->repeats = (int)number;
    else
        return take_device(arguments, settings) || take_text(arguments, "load", &settings->load) ||
               take_text(arguments, "save", &settings->save) ||
               take_number(arguments, (Parameter){"max-seconds", .most = 1e12, .real = true},
                           &settings->limit_seconds) ||
               take_number(arguments, (Parameter){"burn-in", .most = 1e7, .real = true},
                           &settings->burn_in_seconds) ||
               take_number(arguments, (Parameter){"pieces", .least = 1, .most = MOST_PIECES},
                           &settings->pieces);
    return true;
}

static bool take_axis(Sweep *sweep, Arguments *arguments, int axis) {
    const Parameter *parameter = &sweep->parameters[axis];
    const char *text = parameter->name ? take_value(arguments, parameter->name) : NULL;
    if (!text)
        return false;
    if (sweep->values[axis].count)
        fail(EXIT_USAGE, "--%s is given twice; join its values with commas", parameter->name);
    if (axis == VARIANT_AXIS && strcmp(text, "all") == 0)
        for (int v = 0; v < variant_count(sweep->workload); v++)
            values_append(&sweep->values[axis], v);
    else
        sweep->values[axis] = values_parse(parameter, text);
    return true;
}

static void choose_files_and_yardsticks(const Workload *workload, Values *chosen) {
    for (int v = 0; v < variant_count(workload); v++)
        if (variant_file(workload, v) || v == default_variant(workload) ||
            v == variant_find(workload, "naive"))
            values_append(chosen, v);
}

void sweep_count_points(Sweep *sweep) {
    double points = 1;
    if (has_files(sweep->workload) && sweep->values[VARIANT_AXIS].count == 0)
        choose_files_and_yardsticks(sweep->workload, &sweep->values[VARIANT_AXIS]);
    for (int axis = 0; axis < AXES; axis++) {
        if (sweep->values[axis].count == 0)
            sweep->values[axis] = values_single(sweep->parameters[axis].initial);
        points *= sweep->values[axis].count;
    }
    if (points > MOST_POINTS)
        fail(EXIT_USAGE, "this sweep has %.0f points; a sweep has at most %d", points, MOST_POINTS);
    if (points > 1 && sweep->settings.save)
        fail(EXIT_USAGE,
             "--save takes one point, since each would overwrite the last; this sweep has %.0f",
             points);
    sweep->points = (int64_t)points;
}

void sweep_take(Sweep *sweep, Arguments *arguments) {
    bool taken = take_common_setting(arguments, &sweep->settings) ||
                 take_run_setting(arguments, &sweep->settings);
    for (int axis = 0; axis < AXES && !taken; axis++)
        taken = take_axis(sweep, arguments, axis);
    if (!taken)
        reject_argument(arguments);
}

void sweep_free(Sweep *sweep) {
    for (int axis = 0; axis < AXES; axis++)
        free(sweep->values[axis].at);
    free(sweep->variant_names);
}

bool sweep_point(const Sweep *sweep, int64_t number, Point *point) {
    double value[AXES];
    int64_t place[AXES];
    for (int axis = AXES - 1; axis >= 0; axis--) {
        place[axis] = number % sweep->values[axis].count;
        value[axis] = sweep->values[axis].at[place[axis]];
        number /= sweep->values[axis].count;
    }
    *point = point_default(sweep->workload, (int)value[VARIANT_AXIS], &sweep->settings);
    point_set_size(point, value[SIZE_AXIS]);
    point->problem.seed = (uint64_t)value[SEED_AXIS];
    point->problem.steps = (int64_t)value[STEPS_AXIS];
    memcpy(point->problem.option, value + FIRST_OPTION_AXIS, sizeof point->problem.option);
    point->memory = (HostMemory)value[MEMORY_AXIS];
    point->data = (DataMode)value[DATA_AXIS];
    point->threads = (int)value[THREADS_AXIS];
    if (!point->variant.fixed_team)
        point->block = (int)value[BLOCK_AXIS];
    point_survey(point);
    const bool file_sets_size = point->size != value[SIZE_AXIS];
    return (!point->variant.fixed_team || place[BLOCK_AXIS] == 0) &&
           (!file_sets_size || place[SIZE_AXIS] == 0);
}
