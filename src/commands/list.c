#include <stdio.h>

#include "array.h"
#include "base/registry.h"
#include "commands.h"
#include "output/record.h"
#include "sweep.h"

static void list_parameter(Json *json, const Parameter *parameter, bool own) {
    json_open(json, NULL, '{');
    json_text(json, "name", parameter->name);
    json_text(json, "help", parameter->help);
    json_flag(json, "own", own);
    if (parameter->choices) {
        json_text(json, "default", parameter->choices[(int)parameter->initial]);
        json_open(json, "choices", '[');
        for (const char *const *choice = parameter->choices; *choice; choice++)
            json_text(json, NULL, *choice);
        json_close(json, ']');
    } else {
        const bool bounded = parameter->least != 0 || parameter->most != 0;
        json_number(json, "default", parameter->initial);
        json_number(json, "min", bounded ? parameter->least : NAN);
        json_number(json, "max", bounded ? parameter->most : NAN);
        json_flag(json, "real", parameter->real);
    }
    json_close(json, '}');
}

static void list_parameters(Json *json, const Workload *workload) {
    Sweep sweep;
    sweep_describe(&sweep, workload);
    json_open(json, "parameters", '[');
    for (int axis = 0; axis < AXES; axis++)
        if (sweep.parameters[axis].name && axis != VARIANT_AXIS && axis != DATA_AXIS &&
            axis != MEMORY_AXIS)
            list_parameter(json, &sweep.parameters[axis],
                           axis >= FIRST_OPTION_AXIS && axis < MEMORY_AXIS);
    json_close(json, ']');
}

static void list_variants(Json *json, const Workload *workload) {
    json_open(json, "variants", '[');
    for (int v = 0; v < variant_count(workload); v++) {
        const Variant variant = variant_at(workload, v);
        json_open(json, NULL, '{');
        json_text(json, "name", variant.name);
        json_text(json, "idea", variant.idea);
        json_flag(json, "fixed_team", variant.fixed_team);
        record_variant_traits(json, &variant);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void list_arrays(Json *json, const Workload *workload) {
    const Point point = point_default(workload, 0, &DEFAULT_SETTINGS);
    const Arrays arrays = workload->arrays(&point.problem);
    json_open(json, "arrays", '[');
    for (const Array *array = arrays.at; array < arrays.at + array_count(&arrays); array++) {
        json_open(json, NULL, '{');
        json_text(json, "name", array->name);
        json_text(json, "type", TYPE_NAMES[array->type]);
        json_text(json, "role", ROLE_NAMES[array->role]);
        json_open(json, "shape", '[');
        json_number(json, NULL, (double)array->rows);
        if (array->columns)
            json_number(json, NULL, (double)array->columns);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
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

static void list_as_json(const Workload *workload) {
    Json json;
    json_begin(&json);
    json_text(&json, "name", workload->name);
    json_text(&json, "summary", workload->summary);
    json_text(&json, "item", workload->item);
    json_number(&json, "small_size", (double)small_size(workload));
    json_text(&json, "default_variant", variant_at(workload, default_variant(workload)).name);
    list_variants(&json, workload);
    list_parameters(&json, workload);
    list_arrays(&json, workload);
    list_tasks(&json, workload);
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

int command_list(Arguments *arguments) {
    const bool json = *arguments->next && take_flag(arguments, "json");
    if (*arguments->next)
        reject_argument(arguments);
    for (int w = 0; registry_at(w); w++)
        (json ? list_as_json : list_as_text)(registry_at(w));
    return 0;
}
