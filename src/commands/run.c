#include <stdio.h>

#include "base/fail.h"
#include "base/markers.h"
#include "base/registry.h"
#include "commands.h"
#include "output/output.h"
#include "output/record.h"
#include "output/table.h"
#include "sweep.h"

static void show_progress(const Sweep *sweep, int64_t number, const Point *point) {
    char text[160];
    snprintf(text, sizeof text, "[%ld/%ld] %s %s, size %.11g ...", number + 1, sweep->points,
             point->workload->name, point->variant.name, point->size);
    output_progress(text);
}

static void report(const Point *given, const Result *result) {
    const Settings *settings = given->settings;
    output_progress("");
    if (!settings->json)
        table_row(result);
    Json record;
    json_begin(&record);
    record_result(&record, result);
    record_asked(&record, given, &result->point);
    output_record(settings, &record);
    if (result->status == FAIL || result->refused)
        fprintf(stderr, "offbench: %s %s %s: %s\n", result->point.workload->name,
                result->point.variant.name, result->refused ? "was not run" : "is wrong",
                result->reason);
}

static int run_sweep(const Sweep *sweep) {
    static Result result;
    Storage storage = {0};
    bool any_wrong = false;
    bool all_refused = true;
    for (int64_t number = 0; number < sweep->points; number++) {
        Point point;
        if (!sweep_point(sweep, number, &point))
            continue;
        show_progress(sweep, number, &point);
        measure_point(&point, &storage, &result);
        report(&point, &result);
        any_wrong |= result.status == FAIL;
        all_refused &= result.refused;
    }
    storage_destroy(&storage);
    return any_wrong ? EXIT_WRONG : all_refused ? EXIT_MACHINE : 0;
}

int command_run(Arguments *arguments) {
    if (asks_for_help(arguments)) {
        print_run_help(registry_find(*arguments->next));
        return 0;
    }
    Sweep sweep;
    sweep_describe(&sweep, take_workload(arguments));
    while (*arguments->next)
        sweep_take(&sweep, arguments);
    sweep_finish(&sweep);
    require_device(sweep.settings.spin);
    output_open(&sweep.settings);
    if (!sweep.settings.json)
        table_header(sweep.workload);
    markers_open(sweep.workload);
    const int status = run_sweep(&sweep);
    markers_close();
    sweep_free(&sweep);
    return status;
}
