#include "table.h"

#include <string.h>

#include "base/cpu.h"
#include "base/files.h"
#include "base/placement.h"
#include "base/registry.h"
#include "base/units.h"
#include "record.h"

static int variant_width(const Workload *workload) {
    int width = 0;
    for (int v = 0; v < variant_count(workload); v++)
        width = (int)larger(width, (int64_t)strlen(variant_at(workload, v).name));
    return width;
}

static int option_width(const Parameter *option) {
    return (int)larger(option->takes_file ? 16 : 6, (int64_t)strlen(option->name));
}

void table_header(const Workload *workload) {
    printf("%s on %s (%s)\n%-*s %-8s %11s %6s %6s", workload->name, device_get()->name,
           device_get()->kind, variant_width(workload), "variant", "device", "size", "steps",
           "team");
    for (int o = 0; o < option_count(workload); o++)
        printf(" %*s", option_width(&workload->options[o]), workload->options[o].name);
    printf(" %-9s %-7s %8s %6s %10s %10s %12s\n", "data", "status", "time", "spread", "+transfers",
           "memory", "arithmetic");
}

static void print_point(const Result *result) {
    const Point *point = &result->point;
    const Workload *workload = point->workload;
    printf("%-*s %-8s %11.11g %6ld", variant_width(workload), point->variant.name,
           result_device(result)->kind, point->size, point->problem.steps);
    if (result->checked)
        printf(" %6d", result->team.threads);
    else
        printf(" %6s", "-");
    for (int o = 0; o < option_count(workload); o++) {
        const Parameter *option = &workload->options[o];
        if (option->choices)
            printf(" %*s", option_width(option), choice_name(option, point->problem.option[o]));
        else
            printf(" %*g", option_width(option), point->problem.option[o]);
    }
    printf(" %-9s %-7s", DATA_NAMES[point->data], STATUS_NAMES[result->status]);
}

static void print_rates(const Result *result) {
    const double seconds = result->seconds[COMPUTE];
    printf(" %8s", with_prefix(seconds, "s").text);
    if (isnan(result->spread))
        printf(" %6s", "-");
    else
        printf(" %5.1f%%", 100 * result->spread);
    printf(" %10s %10s %12s",
           point_leaves_host(&result->point) ? with_prefix(result->total_seconds, "s").text : "-",
           with_prefix(result->cost.bytes / seconds, "B/s").text,
           result->cost.flops
               ? with_prefix(result->cost.flops / seconds, arithmetic_unit(result->cost.type)).text
               : "-");
}

void table_check_notes(const Result *result) {
    const Verdict *verdict = &result->verdict;
    if (verdict->compared < verdict->elements)
        printf("  [sampled: %ld of %ld elements checked]", verdict->compared, verdict->elements);
    if (verdict->plan.steps < result->point.problem.steps)
        printf("  [%ld of its steps checked]", verdict->plan.steps);
    if (verdict->warning[0])
        printf("  [weak check]");
}

static void print_notes(const Result *result) {
    const Point *point = &result->point;
    const Workload *workload = point->workload;
    if (workload->item) {
        char unit[32];
        snprintf(unit, sizeof unit, "%s/s", workload->item);
        printf("  %s", with_prefix(result->cost.items / result->seconds[COMPUTE], unit).text);
    }
    const Facts facts = workload->facts ? workload->facts(&point->problem) : (Facts){0};
    for (int f = 0; f < MAX_FACTS && facts.at[f].name; f++)
        printf("  %s=%g", facts.at[f].name, facts.at[f].value);
    if (point->fallback)
        printf("  [ran %s]", point->fallback);
    if (point->variant.fixed_team && !point_is_reference(point))
        printf("  [fixed team: --block does not apply]");
    if (point->threads)
        printf("  [--threads %d]", point->threads);
    if (point_leaves_host(point) && !result->pinned)
        printf("  [pageable]");
    if (result_fits_in_cache(result))
        printf("  [fits in cache]");
    if (result->pipeline.pieces)
        printf("  [%ld pieces]", result->pipeline.pieces);
    if (result->burn_in.runs)
        printf("  [after %ld checked runs]", result->burn_in.runs);
    if (ranks_count() > 1)
        printf("  [%d ranks on %d device%s; communication %s]", ranks_count(),
               PLACEMENT->device.groups, PLACEMENT->device.groups > 1 ? "s" : "",
               with_prefix(result->traffic.seconds, "s").text);
    for (int t = 0; t < THROTTLES; t++)
        if (result->telemetry.throttled[t])
            printf("  [throttled: %s]", THROTTLE_NAMES[t]);
}

static void print_functions(const Result *result) {
    const Workload *workload = result->point.workload;
    for (int t = 0; t < timed_task_count(result); t++) {
        const Task *task = &workload->tasks[t];
        const double seconds = task_seconds(result, t);
        printf("    %-12s starts at %8s, takes %8s", task->name,
               with_prefix(task_start(result, t), "s").text, with_prefix(seconds, "s").text);
        if (task->cost && seconds > 0)
            printf(" %10s",
                   with_prefix(task->cost(&result->point.problem).bytes / seconds, "B/s").text);
        putchar('\n');
    }
    if (result->seconds[PRODUCE] > 0)
        printf("    producing input in panels takes %s more\n",
               with_prefix(result->seconds[PRODUCE], "s").text);
}

void table_row(const Result *result) {
    print_point(result);
    if (result->status != PASS) {
        printf(" %s\n", result->reason);
        return;
    }
    print_rates(result);
    print_notes(result);
    table_check_notes(result);
    putchar('\n');
    print_functions(result);
}
