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
#include "run/once.h"
#include "sweep.h"
#include "variant_files.h"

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
                result->lost                                          ? "did not end"
                : given->file && !result->checked && !result->refused ? "failed"
                : result->refused                                     ? "was not run"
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
    if (point.file)
        variant_file_compile(&point, &result); // which gives the record its digest
    recovery_describe_loss(&point, &result);
    report(&point, &result, progress);
}

// False if it was refused before any of its code could run.
static bool run_point(Point *point, const Progress *progress, Storage *storage, Result *result) {
    if (point->file && !variant_file_compile(point, result))
        return false;
    recovery_arm(progress, point);
    if (!point->file || variant_file_load(point, result))
        measure_point(point, storage, result);
    recovery_disarm();
    return true;
}

static void run_sweep(const Sweep *sweep, Progress *progress) {
    static Result result;
    Storage storage = {0};
    const VariantFile *loaded = NULL;
    recovery_install();
    for (; progress->number < sweep->points; progress->number++) {
        Point point;
        if (!sweep_point(sweep, progress->number, &point))
            continue;
        if (loaded && point.file != loaded) // it may have changed anything, such as the threads
            recovery_start_clean(progress);
        show_progress(sweep, progress->number, &point);
        if (run_point(&point, progress, &storage, &result))
            loaded = point.file;
        report(&point, &result, progress);
    }
    storage_destroy(&storage);
}

static int run_each_once(const Sweep *sweep) {
    static Result result;
    for (int64_t number = 0; number < sweep->points; number++) {
        Point point;
        if (!sweep_point(sweep, number, &point) || point_is_reference(&point))
            continue;
        if (point.file &&
            !(variant_file_compile(&point, &result) && variant_file_load(&point, &result)))
            fail(EXIT_USAGE, "%s: %s", point.file->source.names, result.reason);
        run_once(point);
    }
    return 0;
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
    const Workload *workload = take_workload(arguments);
    take_variant_files(arguments, workload);
    Sweep sweep;
    sweep_describe(&sweep, workload);
    while (*arguments->next)
        sweep_take(&sweep, arguments);
    load_and_count_points(&sweep);
    if (sweep.settings.mpi) {
        join_ranks(&sweep.settings);
    } else {
        ranks_warn_if_separate();
        require_device(&sweep.settings);
    }
    if (sweep.settings.run_once)
        return run_each_once(&sweep);
    if (ranks_own() == 0)
        output_open(&sweep.settings);
    Progress progress = {.all_refused = true};
    const Resumption start = recovery_resume(&progress);
    if (start == AFTER_LOSS)
        report_loss(&sweep, &progress);
    else if (start == FIRST_START && !sweep.settings.json && ranks_own() == 0)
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
