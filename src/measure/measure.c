#include "measure.h"

#include <stdio.h>

#include "base/cpu.h"
#include "base/fail.h"
#include "base/ranks.h"
#include "base/units.h"
#include "estimate.h"
#include "hardware.h"
#include "run/grants.h"
#include "run/pipeline.h"
#include "run/save.h"
#include "run/watchdog.h"
#include "timing.h"

// An estimate is rough, so a run is stopped only a little after the limit.
static const double GRACE_SECONDS = 2;

// Operations a second that filling and checking reach on any machine, and their number for a byte.
static const double SLOWEST_CHECK = 2e7, WORK_A_BYTE = 20;
static const double SLOWEST_SET_UP = 5; // seconds, for a driver or a file system that is busy

double longest_call(const Settings *settings) {
    return settings->force ? INFINITY : settings->limit_seconds + GRACE_SECONDS;
}

static void allow_time(const Point *point, Footprint needs) {
    const double work = check_plan(point).work + WORK_A_BYTE * needs.working_set;
    const double call = longest_call(point->settings);
    watchdog_allow(call, point->settings->verify_full
                             ? INFINITY
                             : call + SLOWEST_SET_UP + work / SLOWEST_CHECK);
}

static bool is_declined(const Point *point, Result *result) {
    const char *reason = point_declines(point);
    if (!reason && point->settings->mpi)
        reason = share_declines(point);
    if (!reason && point->data == PIPELINED)
        reason = pipeline_declines(point);
    const int widest = device_get()->widest_team;
    if (reason)
        snprintf(result->reason, sizeof result->reason, "%s", reason);
    else if (!point->variant.fixed_team && widest && point->block > widest)
        snprintf(result->reason, sizeof result->reason, "a team has at most %d threads here",
                 widest);
    else if (point->threads > cpu_thread_limit())
        snprintf(result->reason, sizeof result->reason, "only %d CPU threads are available",
                 cpu_thread_limit());
    if (!ranks_all(result->reason[0]))
        ranks_first_complaint(result->reason, sizeof result->reason);
    return result->reason[0] != '\0';
}

static bool takes_too_long(const Point *point, Result *result) {
    const double seconds = point->settings->force ? 0 : estimate_seconds(point);
    if (seconds <= point->settings->limit_seconds)
        return false;
    snprintf(
        result->reason, sizeof result->reason,
        "one run would take about %s by estimate, over the limit of %s; --force runs it anyway",
        as_duration(seconds).text, as_duration(point->settings->limit_seconds).text);
    return true;
}

static void require_result(const Point *point) {
    if (result_count(point) == 0)
        fail(EXIT_USAGE,
             "workload %s has no OUTPUT or UPDATED array, so there is no result to check",
             point->workload->name);
}

// Everything that can be decided before the point's arrays exist. True if it is to run.
static bool admit(Point *point, Storage *storage, Result *result) {
    const bool dry_run = point->settings->dry_run;
    bool reusing = !isinf(point->size) && storage_serves(storage, point) && check_fits(point);
    if (!reusing)
        storage_destroy(storage);
    if (!reusing && (!dry_run || isinf(point->size)))
        result->refused = !fit_point(point, result->reason, sizeof result->reason);
    cpu_use_threads(point->threads);
    point_take_fallback(point);
    if (reusing && !storage_serves(storage, point)) { // the fallback has arrays of its own
        storage_destroy(storage);
        reusing = false;
    }
    result->cost = point_cost(point);
    result->footprint = footprint(point);
    if (result->refused || is_declined(point, result))
        return false;
    require_result(point);
    if (dry_run) {
        snprintf(result->reason, sizeof result->reason, "a dry run");
        return false;
    }
    allow_time(point, result->footprint);
    if (point->settings->save)
        save_prepare(point->settings->save, result->footprint.declared);
    bind_threads(point_leaves_host(point) ? 1 : point_threads(point));
    result->refused = takes_too_long(point, result);
    if (!result->refused && !reusing && !storage_create(storage, point)) {
        snprintf(result->reason, sizeof result->reason,
                 "the host refused memory: %.0f bytes needed, %.0f reported available",
                 result->footprint.host, cpu_free_memory().bytes);
        result->refused = true;
    }
    return !result->refused;
}

static Trace granted_team(const Point *point, const Run *run) {
    Trace team = run->timeline.trace;
    if (point_is_reference(point))
        team.teams = team.threads = 1;
    else if (team.threads == 0)
        team.threads = probe_team_width(device_block(point->block));
    team.threads_needed = (int)ranks_most(team.threads_needed);
    return team;
}

// A wrong result proves nothing of a kernel that did not get the grid that it was written for.
static bool got_too_few_threads(const Point *point, Storage *storage, Result *result) {
    if (point_is_reference(point) || runs_on_gpu() || ranks_count() > 1)
        return false;
    grants_watch();
    execute_from_start(point, storage, 1);
    const Shortfall got = grants_shortfall();
    if (!got.teams && !got.threads)
        return false;
    snprintf(result->reason, sizeof result->reason,
             "it indexes its own threads, and OpenMP granted %d of the %d %s that it asks for, so "
             "only a GPU can judge it (here %.100s); team_count, TEAM_WIDTH and strided loops work "
             "on both",
             got.teams ? got.teams : got.threads, got.teams ? got.teams_asked : got.threads_asked,
             got.teams ? "teams" : "threads a team", result->verdict.mismatch);
    return true;
}

// Each rank counts the work of its own piece.
static Cost counted_cost(const Point *point, const Storage *storage) {
    const Problem computed = storage_problem(storage, point);
    Cost cost = point->workload->counted_cost(&computed);
    cost.flops = ranks_sum(cost.flops);
    cost.bytes = ranks_sum(cost.bytes);
    cost.items = ranks_sum(cost.items);
    return cost;
}

// The timed runs follow, so they show what the card delivers once it is hot.
static void burn_in(Check *check, const Point *point, Storage *storage, Result *result) {
    const double start = seconds_now();
    while (result->verdict.passed && result->burn_in.seconds < point->settings->burn_in_seconds) {
        char occasion[80];
        snprintf(occasion, sizeof occasion, "in run %ld of the burn-in, after %s",
                 ++result->burn_in.runs, as_duration(result->burn_in.seconds).text);
        check_again(check, &result->verdict, point, storage, occasion);
        result->burn_in.seconds = ranks_most(seconds_now() - start);
    }
}

static void check_and_time(Point *point, Storage *storage, Result *result) {
    Verdict *verdict = &result->verdict;
    Check check;
    result->pinned = storage->pinned;
    *verdict = check_begin(&check, point, storage);
    result->team = granted_team(point, &verdict->run);
    result->checked = !result->team.threads_needed;
    if (verdict->run.timeline.fallback) {
        point_note_fallback(point, verdict->run.timeline.fallback);
        result->cost = point_cost(point);
    }
    if (result->checked && verdict->passed && point->workload->counted_cost)
        result->cost = counted_cost(point, storage);
    if (result->checked)
        burn_in(&check, point, storage, result);
    if (result->checked && verdict->passed) {
        time_point(point, storage, result);
        if (result->warmups > 0) // or else the checked run is the only one that was timed
            check_timed_runs(&check, verdict, point, storage);
        check_step_count(&check, verdict, point, storage);
    }
    if (result->count == 0 && point_leaves_host(point))
        result->telemetry = telemetry_of_ranks();
    check_end(&check, verdict, storage);
    if (!result->checked) {
        snprintf(result->reason, sizeof result->reason,
                 "it needs teams of %d threads, and OpenMP granted fewer",
                 result->team.threads_needed);
        return;
    }
    if (!verdict->passed && result->count == 0 && result->burn_in.runs == 0 &&
        got_too_few_threads(point, storage, result)) {
        result->checked = false;
        return;
    }
    result->status = verdict->passed ? PASS : FAIL;
    snprintf(result->reason, sizeof result->reason, "%s", verdict->mismatch);
}

void measure_nothing(const Point *point, Result *result) {
    *result = (Result){.point = *point, .status = SKIPPED, .lost = true};
    fit_point(&result->point, result->reason, sizeof result->reason);
    cpu_use_threads(point->threads);
    point_take_fallback(&result->point);
    cpu_use_threads(0);
    result->cost = point_cost(&result->point);
    result->footprint = footprint(&result->point);
}

void measure_point(const Point *point, Storage *storage, Result *result) {
    *result = (Result){.point = *point, .status = SKIPPED};
    if (admit(&result->point, storage, result))
        check_and_time(&result->point, storage, result);
    // Last, because the folder may be the one that the inputs are loaded from.
    if (result->checked && point->settings->save) {
        execute_from_start(&result->point, storage, point->problem.steps);
        save_arrays(storage, point->settings->save);
    }
    storage_unmap(storage);
    cpu_use_threads(0);
}
