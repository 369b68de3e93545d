#include <stdio.h>

#include "base/build.h"
#include "base/elements.h"
#include "base/registry.h"
#include "base/survey.h"
#include "commands.h"
#include "compile.h"
#include "library.h"
#include "loading.h"
#include "output/record.h"
#include "sweep.h"
#include "variant_files.h"

// What is listed of one workload: the options given, and the first point that they make.
typedef struct {
    Sweep sweep;
    double cost_option;
    Point point;
} Listing;

// Writes into an open object.
static void list_parameter(Json *json, const Parameter *parameter) {
    json_text(json, "name", parameter->name);
    json_text(json, "help", parameter->help);
    record_value(json, "default", parameter, parameter->initial);
    if (parameter->choices) {
        json_open(json, "choices", '[');
        for (const char *const *choice = parameter->choices; *choice; choice++)
            json_text(json, NULL, *choice);
        json_close(json, ']');
    } else {
        const bool bounded = parameter->least != 0 || parameter->most != 0;
        json_number(json, "min", bounded ? parameter->least : NAN);
        json_number(json, "max", bounded ? parameter->most : NAN);
        json_flag(json, "real", parameter->real);
    }
}

static void list_axis(Json *json, const Sweep *sweep, int axis) {
    json_open(json, NULL, '{');
    list_parameter(json, &sweep->parameters[axis]);
    json_flag(json, "own", axis >= FIRST_OPTION_AXIS && axis < MEMORY_AXIS);
    json_open(json, "values", '[');
    for (int v = 0; v < sweep->values[axis].count; v++)
        record_value(json, NULL, &sweep->parameters[axis], sweep->values[axis].at[v]);
    json_close(json, ']');
    json_close(json, '}');
}

static void list_axes(Json *json, const Sweep *sweep) {
    json_open(json, "parameters", '[');
    for (int axis = 0; axis < AXES; axis++)
        if (sweep->parameters[axis].name && axis != VARIANT_AXIS && axis != DATA_AXIS &&
            axis != MEMORY_AXIS)
            list_axis(json, sweep, axis);
    json_close(json, ']');
    json_open(json, "modes", '[');
    list_axis(json, sweep, DATA_AXIS);
    list_axis(json, sweep, MEMORY_AXIS);
    json_close(json, ']');
}

// Nothing is compiled for a list, so only a library has a digest.
static void list_variant_file(Json *json, const VariantFile *file) {
    if (file)
        json_text(json, "file", file->path);
    if (file && is_library(file->path))
        json_text(json, "digest", library_source(file->path).digest);
}

static void list_variants(Json *json, Point listed) {
    json_open(json, "variants", '[');
    for (int v = 0; v < variant_count(listed.workload); v++) {
        Point point = listed;
        point.variant = variant_at(point.workload, v);
        json_open(json, NULL, '{');
        json_text(json, "name", point.variant.name);
        json_text(json, "idea", point.variant.idea);
        json_text(json, "source", point.variant.source);
        json_flag(json, "fixed_team", point.variant.fixed_team);
        record_variant_traits(json, &point.variant);
        list_variant_file(json, variant_file(point.workload, v));
        point_take_fallback(&point);
        json_number(json, "flops", point_cost(&point).flops);
        json_number(json, "bytes", point_cost(&point).bytes);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void list_arrays(Json *json, const Point *point) {
    const Arrays arrays = point->workload->arrays(&point->problem);
    json_open(json, "arrays", '[');
    for (const Array *array = arrays.at; array < arrays.at + array_count(&arrays); array++) {
        json_open(json, NULL, '{');
        json_text(json, "name", array->name);
        json_text(json, "type", TYPE_NAMES[array->type]);
        json_text(json, "role", ROLE_NAMES[array->role]);
        json_open(json, "shape", '[');
        const Shape shape = shape_of(array);
        for (int axis = 0; axis < shape.axes; axis++)
            json_number(json, NULL, (double)shape.extent[axis]);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void list_cost(Json *json, const char *name, Cost cost, double times) {
    const double element = type_bytes(cost.type);
    json_open(json, NULL, '{');
    json_text(json, "name", name);
    json_number(json, "flops", times * cost.flops);
    json_number(json, "bytes", times * cost.bytes);
    json_number(json, "accesses", times * (cost.accesses ? cost.accesses : cost.bytes / element));
    json_number(json, "shared_bytes", times * cost.shared_accesses * element);
    json_number(json, "shared_accesses", times * cost.shared_accesses);
    json_close(json, '}');
}

// Of each task, and then of the whole.
static void list_costs(Json *json, const Listing *listing) {
    const Workload *workload = listing->point.workload;
    const Problem *problem = &listing->point.problem;
    const Cost whole = workload->cost(problem);
    json_text(json, "precision", TYPE_NAMES[arithmetic_type(whole.type)]);
    json_open(json, "costs", '[');
    for (const Task *task = workload->tasks; task < workload->tasks + task_count(workload); task++)
        if (task->cost) {
            Cost step = task->cost(problem);
            step.type = whole.type; // a task need not repeat it
            list_cost(json, task->name, step, (double)problem->steps);
        }
    if (workload->named_costs) {
        const NamedCosts named = workload->named_costs(problem, listing->cost_option);
        for (size_t c = 0; c < sizeof named.at / sizeof *named.at && *named.at[c].name; c++)
            list_cost(json, named.at[c].name, named.at[c].cost, 1);
    } else {
        list_cost(json, workload->name, whole, 1);
    }
    json_close(json, ']');
    json_text(json, "cost_notes", workload->cost_notes);
    if (workload->cost_option.name) {
        json_open(json, "cost_option", '{');
        list_parameter(json, &workload->cost_option);
        json_close(json, '}');
    } else {
        json_null(json, "cost_option");
    }
}

static void list_tasks(Json *json, const Workload *workload) {
    json_open(json, "tasks", '[');
    for (int t = 0; t < task_count(workload); t++) {
        json_open(json, NULL, '{');
        json_text(json, "name", workload->tasks[t].name);
        record_dependencies(json, &workload->tasks[t]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

// What a record of the first point would say of its files.
static void list_files(Json *json, const Point *point) {
    const Workload *workload = point->workload;
    json_open(json, "file_options", '[');
    for (int o = 0; o < option_count(workload); o++)
        if (workload->options[o].takes_file)
            json_text(json, NULL, workload->options[o].name);
    json_close(json, ']');
    json_text(json, "loaded", point_input_digest(point).text);
    json_number(json, "size", point->size);
}

static void list_as_json(const Listing *listing) {
    const Workload *workload = listing->point.workload;
    Json json;
    json_begin(&json);
    json_text(&json, "name", workload->name);
    json_text(&json, "summary", workload->summary);
    json_text(&json, "item", workload->item);
    json_number(&json, "small_size", (double)small_size(workload));
    json_text(&json, "default_variant", variant_at(workload, default_variant(workload)).name);
    list_variants(&json, listing->point);
    list_axes(&json, &listing->sweep);
    list_arrays(&json, &listing->point);
    list_files(&json, &listing->point);
    json_text(&json, "digest", registry_source() ? registry_source()->digest : PROGRAM_DIGEST);
    list_tasks(&json, workload);
    list_costs(&json, listing);
    json_print(&json);
}

static void list_as_text(const Workload *workload) {
    printf("%s: %s\n", workload->name, workload->summary ? workload->summary : "");
    for (int v = 0; v < variant_count(workload); v++) {
        const Variant variant = variant_at(workload, v);
        printf("  %-10s %s%s\n", variant.name, variant.idea ? variant.idea : "",
               variant.fixed_team && v > 0 ? " (Fixed team shape.)" : "");
    }
    const Parameter size = size_parameter(workload);
    print_parameter(&size);
    for (int o = 0; o < option_count(workload); o++)
        print_parameter(&workload->options[o]);
    putchar('\n');
}

// Takes the remaining arguments as options of `run`. Needs no device, so it works on a login node.
static void list_workload(const Workload *workload, Arguments *arguments, bool json) {
    const Parameter *cost_option = &workload->cost_option;
    Listing listing = {.cost_option = cost_option->initial};
    sweep_describe(&listing.sweep, workload);
    while (*arguments->next) {
        const char *text = cost_option->name ? take_value(arguments, cost_option->name) : NULL;
        if (text)
            listing.cost_option = value_parse(cost_option, text);
        else
            sweep_take(&listing.sweep, arguments);
    }
    load_and_count_points(&listing.sweep);
    sweep_point(&listing.sweep, 0, &listing.point);
    if (isinf(listing.point.size)) { // only a run can settle max
        point_set_size(&listing.point, size_parameter(workload).initial);
        point_survey(&listing.point);
    }
    if (json || listing.sweep.settings.json)
        list_as_json(&listing);
    else
        list_as_text(workload);
    sweep_free(&listing.sweep);
}

int command_list(Arguments *arguments) {
    const bool is_only_one = take_library(arguments) && !registry_at(1);
    if (is_only_one || (*arguments->next && **arguments->next != '-')) {
        const Workload *workload = take_workload(arguments);
        take_variant_files(arguments, workload);
        list_workload(workload, arguments, false);
        return 0;
    }
    const bool json = *arguments->next && take_flag(arguments, "json");
    if (*arguments->next)
        reject_argument(arguments);
    for (int w = 0; registry_at(w); w++)
        list_workload(registry_at(w), arguments, json);
    return 0;
}
