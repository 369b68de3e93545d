#include <stdio.h>
#include <string.h>

#include "base/fail.h"
#include "base/markers.h"
#include "base/placement.h"
#include "base/registry.h"
#include "base/threads.h"
#include "commands.h"
#include "loading.h"
#include "output/output.h"
#include "output/record.h"
#include "output/table.h"
#include "recovery.h"
#include "sweep.h"

static void show_progress(const Sweep *sweep, int64_t number, const Point *point) {
    char text[160];
    snprintf(text, sizeof text, "[%ld/%ld] %s %s, size %.11g ...", number + 1, sweep->points,
             point->workload->name, point->variant.name, point->size);
    if (ranks_own() == 0)
        output_progress(text);
}

static void print_result(const Point *given, const Result *result) {
    const Settings *settings = given->settings;
    output_progress("");
    if (!settings->json)
        table_row(result);
    Json record;
    json_begin(&record);
    record_result(&record, result);
    record_asked(&record, given, &result->point);
    output_record(settings, &record);
    const char *workload = given->workload->name, *variant = given->variant.name;
    if (result->status == FAIL || result->refused)
        fprintf(stderr, "offbench: %s %s %s: %s\n", workload, variant,
                result->lost      ? "did not end"
                : result->refused ? "was not run"
                                  : "is wrong",
                result->reason);
    // Once for a sweep, while it stays the same; every record has its own.
    static char warned[sizeof result->verdict.warning];
    if (result->status == PASS && *result->verdict.warning &&
        strcmp(warned, result->verdict.warning) != 0) {
        snprintf(warned, sizeof warned, "%s", result->verdict.warning);
        fprintf(stderr, "offbench: warning: %s: %s\n", workload, warned);
    }
}

static void report(const Point *given, const Result *result, Progress *progress) {
    if (ranks_own() == 0)
        print_result(given, result);
    progress->any_wrong |= result->status == FAIL;
    progress->any_hung |= result->hung;
    progress->all_refused &= result->refused;
}

static void report_loss(const Sweep *sweep, Progress *progress) {
    static Result result;
    Point point;
    sweep_point(sweep, progress->number++, &point);
    recovery_describe_loss(&point, &result);
    report(&point, &result, progress);
}

static void run_sweep(const Sweep *sweep, Progress *progress) {
    static Result result;
    Storage storage = {0};
    recovery_install();
    for (; progress->number < sweep->points; progress->number++) {
        Point point;
        if (!sweep_point(sweep, progress->number, &point))
            continue;
        show_progress(sweep, progress->number, &point);
        recovery_arm(progress, &point);
        measure_point(&point, &storage, &result);
        recovery_disarm();
        report(&point, &result, progress);
    }
    storage_destroy(&storage);
}

static void join_ranks(Settings *settings) {
    require_stacks();
    ranks_start();
    const int own_device = placement_divide_node();
    if (settings->device < 0 && PLACEMENT->node.count > 1)
        settings->device = own_device;
    require_device(settings);
    placement_note_device();
}

int command_run(Arguments *arguments) {
    const bool is_own = take_library(arguments);
    if (asks_for_help(arguments)) {
        print_run_help(is_own ? take_workload(arguments) : registry_find(*arguments->next));
        return 0;
    }
    Sweep sweep;
    sweep_describe(&sweep, take_workload(arguments));
    while (*arguments->next)
        sweep_take(&sweep, arguments);
    load_and_count_points(&sweep);
    if (sweep.settings.mpi) {
        join_ranks(&sweep.settings);
    } else {
        ranks_warn_if_separate();
        require_device(&sweep.settings);
    }
    if (ranks_own() == 0)
        output_open(&sweep.settings);
    Progress progress = {.all_refused = true};
    if (recovery_resumes(&progress))
        report_loss(&sweep, &progress);
    else if (!sweep.settings.json && ranks_own() == 0)
        table_header(sweep.workload);
    markers_open(sweep.workload);
    run_sweep(&sweep, &progress);
    markers_close();
    sweep_free(&sweep);
    ranks_end();
    if (progress.any_wrong)
        return EXIT_WRONG;
    return progress.any_hung || progress.all_refused ? EXIT_MACHINE : 0;
}
