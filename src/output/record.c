#include "record.h"

#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/architecture.h"
#include "base/build.h"
#include "base/cpu.h"
#include "base/elements.h"
#include "base/files.h"
#include "base/placement.h"
#include "base/registry.h"
#include "base/startup.h"
#include "base/survey.h"

const char *const STATUS_NAMES[] = {"pass", "fail", "skipped"};

const Device *result_device(const Result *result) {
    return point_is_reference(&result->point) ? cpu_device() : device_get();
}

bool result_fits_in_cache(const Result *result) {
    return result->footprint.working_set * PLACEMENT->device.count <=
           result_device(result)->cache_bytes;
}

const char *arithmetic_unit(Type type) {
    return is_floating(type) ? "flop/s" : "op/s";
}

// The work in which a workload's speed is quoted, and the unit of that speed.
typedef struct {
    double amount;
    char unit[80];
} Quoted;

static Quoted quoted_work(const Result *result) {
    const Workload *workload = result->point.workload;
    const char *declared = workload->rate_unit ? workload->rate_unit : "";
    if (strcmp(declared, "B/s") == 0)
        return (Quoted){result->cost.bytes, "B/s"};
    const bool in_flops = strcmp(declared, "flop/s") == 0;
    Quoted work = {in_flops ? result->cost.flops : result->cost.items};
    if (in_flops)
        snprintf(work.unit, sizeof work.unit, "%s", arithmetic_unit(result->cost.type));
    else
        snprintf(work.unit, sizeof work.unit, "%s/s", workload->item ? workload->item : "item");
    return work;
}

static bool is_gpu(const Device *device) {
    return strcmp(device->kind, "gpu") == 0;
}

void record_device(Json *json, const Device *device, int threads) {
    json_text(json, "kind", device->kind);
    json_text(json, "name", device->name);
    json_number(json, "units", device->units);
    json_number(json, "threads", is_gpu(device) ? NAN : threads);
    json_text(json, "binding", is_gpu(device) ? NULL : binding_name(threads));
    json_text(json, "uuid", device->uuid);
    json_text(json, "pci", device->pci);
    json_number(json, "count", device->count);
    json_text(json, "generation", device->generation);
    const Architecture architecture = architecture_of(device);
    json_text(json, "architecture", architecture.name);
    json_number(json, "cores", architecture.name ? architecture.cores : NAN);
    json_text(json, "driver", device->driver);
    json_number(json, "memory_bytes", device->memory_bytes);
    json_number(json, "cache_bytes", device->cache_bytes);
    json_flag(json, "spin", device->spins);
}

void record_host(Json *json) {
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, HOST_NAME_MAX);
    json_text(json, "name", name);
    json_text(json, "environment", openmp_settings());
    json_text(json, "cpu", cpu_device()->name);
    json_text(json, "gpu", is_gpu(device_get()) && device_get()->units ? device_get()->name : NULL);
}

void record_build(Json *json, const UserSource *source) {
    json_text(json, "version", BUILD.version);
    json_text(json, "commit", BUILD.commit);
    json_text(json, "digest", source && source->digest ? source->digest : PROGRAM_DIGEST);
    json_text(json, "compiler", BUILD.compiler);
    json_text(json, "flags", BUILD.flags);
    if (source) {
        json_text(json, "source", source->names);
        json_text(json, "source_flags", source->flags);
    }
}

void record_variant_traits(Json *json, const Variant *variant) {
    json_flag(json, "standard", !variant->primitives && !variant->matrix_units);
    json_flag(json, "matrix_units", variant->matrix_units);
}

// Lists the arrays of every clause that starts with `opening`, as in "depend(in : u[0], v[0])".
static void list_clause(Json *json, const char *depends, const char *opening) {
    for (const char *at = depends; (at = strstr(at, opening));) {
        at += strlen(opening);
        if (*at != ' ' && *at != ':')
            continue;
        while (*(at += strspn(at, " :,")) && *at != ')') {
            char name[64];
            snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "[ ,)"), at);
            json_text(json, NULL, name);
            at += strcspn(at, ",)");
        }
    }
}

void record_dependencies(Json *json, const Task *task) {
    const char *depends = task->depends ? task->depends : "";
    json_open(json, "reads", '[');
    list_clause(json, depends, "(in");
    list_clause(json, depends, "(inout");
    json_close(json, ']');
    json_open(json, "writes", '[');
    list_clause(json, depends, "(out");
    list_clause(json, depends, "(inout");
    json_close(json, ']');
}

void record_value(Json *json, const char *key, const Parameter *parameter, double value) {
    if (parameter->choices)
        json_text(json, key, choice_name(parameter, value));
    else if (isinf(value))
        json_text(json, key, "max");
    else
        json_number(json, key, value);
}

// So that a report can say what ran, without this program.
static void record_about(Json *json, const Point *point) {
    const int order = variant_find(point->workload, point->variant.name);
    json_open(json, "about", '{');
    json_text(json, "summary", point->workload->summary);
    json_text(json, "idea", point->variant.idea);
    json_number(json, "order", order < 0 ? NAN : order);
    json_close(json, '}');
}

static void record_point(Json *json, const Point *point) {
    const Workload *workload = point->workload;
    json_text(json, "workload", workload->name);
    json_text(json, "variant", point->variant.name);
    if (point->file)
        json_flag(json, "from_file", true);
    if (point->fallback)
        json_text(json, "fallback", point->fallback);
    json_open(json, "params", '{');
    json_number(json, "size", point->size);
    json_number(json, "steps", (double)point->problem.steps);
    json_number(json, "block", point->variant.fixed_team ? NAN : point->block);
    const DigestText loaded = point_input_digest(point);
    const bool unseeded = *loaded.text && point->problem.seed == 1;
    json_number(json, "seed", unseeded ? NAN : (double)point->problem.seed);
    json_number(json, "threads", point->threads);
    for (int o = 0; o < option_count(workload); o++) {
        const Parameter *option = &workload->options[o];
        record_value(json, option->name, option, point->problem.option[o]);
    }
    json_close(json, '}');
    json_text(json, "loaded", loaded.text);
    json_text(json, "data", DATA_NAMES[point->data]);
    json_text(json, "memory", MEMORY_NAMES[point->memory]);
}

void record_asked(Json *json, const Point *given, const Point *settled) {
    const Workload *workload = given->workload;
    const double *option = given->problem.option;
    bool differs = isinf(given->size);
    for (int o = 0; o < option_count(workload); o++)
        differs |= option[o] != settled->problem.option[o];
    if (!differs)
        return;
    json_open(json, "asked", '{');
    if (isinf(given->size))
        json_text(json, "size", "max");
    for (int o = 0; o < option_count(workload); o++)
        if (option[o] != settled->problem.option[o])
            record_value(json, workload->options[o].name, &workload->options[o], option[o]);
    json_close(json, '}');
}

static void record_facts(Json *json, const Point *point) {
    const Facts facts =
        point->workload->facts ? point->workload->facts(&point->problem) : (Facts){0};
    bool predicts_conflicts = false;
    json_open(json, "facts", '{');
    for (int f = 0; f < MAX_FACTS && facts.at[f].name; f++) {
        json_number(json, facts.at[f].name, facts.at[f].value);
        predicts_conflicts |= facts.at[f].bank_conflict;
    }
    json_close(json, '}');
    if (!predicts_conflicts)
        return;
    json_open(json, "bank_conflicts", '[');
    for (int f = 0; f < MAX_FACTS; f++)
        if (facts.at[f].bank_conflict)
            json_number(json, NULL, facts.at[f].value);
    json_close(json, ']');
}

static void record_work(Json *json, const Result *result) {
    const Point *point = &result->point;
    const double transfers = point->data == COPY_EVERY_STEP ? (double)point->problem.steps : 1;
    Variant as_run = point->variant;
    as_run.primitives |= as_run.matrix_units;
    as_run.matrix_units &= has_matrix_units(result->cost.int8_ops > 0 ? I8 : result->cost.type);
    if (!point->file) // nobody has said what that one uses
        record_variant_traits(json, &as_run);
    json_number(json, "flops", result->cost.flops);
    if (result->cost.int8_ops > 0)
        json_number(json, "int8_ops", result->cost.int8_ops);
    json_number(json, "bytes", result->cost.bytes);
    json_number(json, "items", result->cost.items);
    json_text(json, "item", point->workload->item);
    json_text(json, "rate_unit", quoted_work(result).unit);
    json_text(json, "precision", TYPE_NAMES[arithmetic_type(result->cost.type)]);
    json_number(json, "working_set_bytes", result->footprint.working_set);
    json_flag(json, "fits_in_cache", result_fits_in_cache(result));
    json_number(json, "upload_bytes", transfers * result->footprint.upload);
    json_number(json, "download_bytes", transfers * result->footprint.download);
    record_facts(json, point);
}

static void record_check(Json *json, const Result *result) {
    static const char *const METHODS[] = {"every element", "reference run", "sampled", "audit",
                                          "plain kernel"};
    if (!result->checked) {
        json_null(json, "team");
        json_null(json, "check");
        return;
    }
    json_open(json, "team", '{');
    json_number(json, "threads", result->team.threads);
    json_number(json, "teams", result->team.teams ? result->team.teams : NAN);
    json_flag(json, "fixed", result->point.variant.fixed_team);
    json_text(json, "source", result->team.teams ? "kernel" : "probe");
    json_close(json, '}');
    const Verdict *verdict = &result->verdict;
    json_open(json, "check", '{');
    json_text(json, "method", METHODS[verdict->plan.method]);
    json_number(json, "compared", (double)verdict->compared);
    json_number(json, "elements", (double)verdict->elements);
    json_flag(json, "complete", verdict->compared > 0 && verdict->compared == verdict->elements);
    json_number(json, "steps", (double)verdict->plan.steps);
    json_measured(json, "max_error", verdict->largest_error);
    json_measured(json, "max_share_of_bound", verdict->largest_share);
    json_text(json, "warning", verdict->warning);
    json_close(json, '}');
}

int timed_task_count(const Result *result) {
    const bool has_spans = result->timeline.trace.spans[0].end != 0;
    return has_spans || !result->point.file ? task_count(result->point.workload) : 0;
}

double task_start(const Result *result, int task) {
    const Span *spans = result->timeline.trace.spans;
    int64_t origin = spans[task].start;
    for (int t = 0; t < task_count(result->point.workload); t++)
        origin = smaller(origin, spans[t].start);
    return 1e-9 * (double)(spans[task].start - origin);
}

static double task_span(const Result *result, int task) {
    const Span *span = &result->timeline.trace.spans[task];
    return 1e-9 * (double)(span->end - span->start);
}

double task_seconds(const Result *result, int task) {
    const double production =
        result->timeline.production_seconds / (double)result->point.problem.steps;
    return task_span(result, task) -
           (result->point.workload->tasks[task].spans_production ? production : 0);
}

static void record_functions(Json *json, const Result *result) {
    const Workload *workload = result->point.workload;
    json_text(json, "clock", result->timeline.device_clock ? "device" : "host");
    json_open(json, "functions", '[');
    for (int t = 0; t < task_count(workload); t++) {
        const Task *task = &workload->tasks[t];
        const Cost cost = task->cost ? task->cost(&result->point.problem) : (Cost){0};
        json_open(json, NULL, '{');
        json_text(json, "name", task->name);
        json_measured(json, "start", task_start(result, t));
        json_measured(json, "end", task_start(result, t) + task_span(result, t));
        json_measured(json, "seconds", task_seconds(result, t));
        json_number(json, "flops", cost.flops);
        json_number(json, "bytes", cost.bytes);
        record_dependencies(json, task);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void record_times(Json *json, const Result *result) {
    const double seconds = result->seconds[COMPUTE];
    json_measured(json, "seconds", seconds);
    json_open(json, "samples", '[');
    for (int s = 0; s < result->count; s++)
        json_measured(json, NULL, result->samples[s]);
    json_close(json, ']');
    json_number(json, "warmups", result->warmups);
    json_measured(json, "spread", result->spread);
    json_flag(json, "steady", result->steady);
    json_open(json, "phases", '{');
    for (int phase = 0; phase < PHASES; phase++)
        json_measured(json, PHASE_NAMES[phase], result->seconds[phase]);
    json_close(json, '}');
    json_measured(json, "total_seconds", result->total_seconds);
    json_open(json, "rates", '{');
    json_measured(json, "flops_per_second", result->cost.flops / seconds);
    json_measured(json, "bytes_per_second", result->cost.bytes / seconds);
    json_measured(json, "items_per_second", result->cost.items / seconds);
    json_close(json, '}');
    json_measured(json, "rate", quoted_work(result).amount / seconds);
}

static void record_measurements(Json *json, const Result *result) {
    static const char *const TIMED_FIELDS[] = {"seconds",       "samples", "warmups",
                                               "spread",        "steady",  "phases",
                                               "total_seconds", "rates",   "rate"};
    if (result->status == PASS)
        record_times(json, result);
    else
        for (size_t f = 0; f < sizeof TIMED_FIELDS / sizeof *TIMED_FIELDS; f++)
            json_null(json, TIMED_FIELDS[f]);
    if (result->status == PASS && timed_task_count(result)) {
        record_functions(json, result);
    } else {
        json_null(json, "clock");
        json_null(json, "functions");
    }
}

static void record_pipeline(Json *json, const Pipeline *pipeline) {
    json_open(json, "pipeline", '{');
    json_number(json, "pieces", (double)pipeline->pieces);
    for (int stage = 0; stage < STAGES; stage++) {
        json_open(json, PHASE_NAMES[UPLOAD + stage], '[');
        for (int piece = 0; piece < smaller(pipeline->pieces, PIECES_SHOWN); piece++) {
            json_open(json, NULL, '[');
            json_measured(json, NULL, 1e-9 * (double)pipeline->spans[piece][stage].start);
            json_measured(json, NULL, 1e-9 * (double)pipeline->spans[piece][stage].end);
            json_close(json, ']');
        }
        json_close(json, ']');
    }
    json_close(json, '}');
}

static void record_ranks(Json *json, const Result *result) {
    json_number(json, "ranks", ranks_count());
    json_open(json, "mpi", '{');
    json_text(json, "library", ranks_library());
    json_number(json, "nodes", PLACEMENT->node.groups);
    json_number(json, "devices", PLACEMENT->device.groups);
    json_close(json, '}');
    if (result->status != PASS)
        return;
    json_open(json, "communication", '{');
    json_measured(json, "seconds", result->traffic.seconds);
    json_measured(json, "exposed_seconds", result->traffic.exposed_seconds);
    json_number(json, "exchanges", result->traffic.count);
    json_number(json, "bytes", result->traffic.bytes);
    json_close(json, '}');
}

static void record_telemetry(Json *json, const Result *result) {
    const Telemetry *telemetry = &result->telemetry;
    const double watts = result->status == PASS ? result->watts : NAN;
    const double run_seconds =
        result->point.data == RESIDENT ? result->seconds[COMPUTE] : result->total_seconds;
    json_open(json, "telemetry", '{');
    for (int r = 0; telemetry->readings[r].name; r++)
        json_number(json, telemetry->readings[r].name, telemetry->readings[r].value);
    json_measured(json, "watts", watts);
    json_measured(json, "joules", watts * run_seconds);
    json_open(json, "throttled", '[');
    for (int t = 0; t < THROTTLES; t++)
        if (telemetry->throttled[t])
            json_text(json, NULL, THROTTLE_NAMES[t]);
    json_close(json, ']');
    json_close(json, '}');
}

static void record_setting(Json *json, const Result *result) {
    json_open(json, "device", '{');
    record_device(json, result_device(result), point_threads(&result->point));
    json_close(json, '}');
    json_open(json, "host", '{');
    record_host(json);
    json_close(json, '}');
    json_open(json, "build", '{');
    record_build(json, result->point.file ? &result->point.file->source : registry_source());
    json_close(json, '}');
    char date[32];
    const time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    json_text(json, "date", date);
}

void record_result(Json *json, const Result *result) {
    json_number(json, "schema", SCHEMA);
    record_point(json, &result->point);
    json_flag(json, "pinned", result->pinned);
    json_text(json, "status", STATUS_NAMES[result->status]);
    json_text(json, "reason", result->reason);
    record_measurements(json, result);
    record_work(json, result);
    record_check(json, result);
    if (result->status == PASS && result->pipeline.pieces)
        record_pipeline(json, &result->pipeline);
    if (result->burn_in.runs) {
        json_open(json, "burn_in", '{');
        json_measured(json, "seconds", result->burn_in.seconds);
        json_number(json, "runs", (double)result->burn_in.runs);
        json_close(json, '}');
    }
    if (ranks_library())
        record_ranks(json, result);
    if (result->telemetry.readings[0].name)
        record_telemetry(json, result);
    record_about(json, &result->point);
    record_setting(json, result);
}
