#include "ceilings/ceilings.h"

#include <string.h>

#include "base/cpu.h"
#include "base/fail.h"
#include "base/units.h"
#include "commands.h"
#include "hardware.h"
#include "measure/timing.h"
#include "output/output.h"
#include "output/record.h"
#include "output/table.h"
#include "sweep.h"

typedef enum { MEMORY, ARITHMETIC, MATRIX, PCIE, LATENCY } Kind;

typedef struct {
    const char *name;
    Kind kind;
    const Workload *workload;
    int arrays; // MEMORY: how many share the working set
    Type type;  // MATRIX
} Ceiling;

// What a measurement of one gave.
typedef struct {
    const char *name;
    double value;
    const char *unit;
    int attempts;
    bool unreliable;
} Figure;

static const Ceiling CEILINGS[] = {
    {"memory", MEMORY, &CEILING_LOAD, 2},
    {"memory", MEMORY, &CEILING_COPY, 2},
    {"memory", MEMORY, &CEILING_UPDATE, 1},
    {"memory", MEMORY, &CEILING_AXPY, 2},
    {"f64", ARITHMETIC, &f64_fma},
    {"f32", ARITHMETIC, &f32_fma},
    {"i32", ARITHMETIC, &i32_fma},
    {"matrix_f64", MATRIX, &f64_matrix, .type = F64},
    {"matrix_i8", MATRIX, &i8_matrix, .type = I8},
    {"matrix_i8", MATRIX, &CEILING_WGMMA, .type = I8},
    {"pcie", PCIE, &CEILING_COPY},
    {"launch", LATENCY, &CEILING_LAUNCH},
};

enum { CEILING_COUNT = sizeof CEILINGS / sizeof *CEILINGS };

static bool is_kind(const Device *device, const char *kind) {
    return strcmp(device->kind, kind) == 0;
}

// GCC's kernels come nowhere near what a card can do, so their rates would be false ceilings.
static bool kernels_reach_limits(const Device *device) {
#if defined(__clang__)
    return true;
#else
    return !is_kind(device, "gpu");
#endif
}

static bool applies(const Ceiling *ceiling, const Device *device) {
    if (!kernels_reach_limits(device))
        return ceiling->kind == PCIE || ceiling->kind == LATENCY;
    if (ceiling->kind == MATRIX)
        return has_matrix_units(ceiling->type) &&
               (ceiling->workload != &CEILING_WGMMA || has_wgmma());
    return ceiling->kind != PCIE || device->own_memory;
}

// Large enough to fill the device for a millisecond or more, and to lie far outside its cache.
// The emulated device measures nothing real, and gets a token size.
static int64_t size_for(const Ceiling *ceiling, const Device *device, int threads) {
    enum { ROW = 1 << 15 };
    const bool gpu = is_kind(device, "gpu"), token = is_kind(device, "emulated");
    const double room = fmin(cpu_free_memory().bytes, gpu ? device_free_bytes() : INFINITY) / 4;
    // Not a power of two on a CPU: streams that far apart halve the rate of some AMD cores.
    const double streamed = fmin(fmax(gpu ? 0x1p32 : 1.1e9, 8 * device->cache_bytes), room);
    switch (ceiling->kind) {
    case MEMORY:
        return token ? ROW : round_up((int64_t)(streamed / 8 / ceiling->arrays), ROW);
    case ARITHMETIC:
        return token ? 256 : gpu ? 8192LL * device->units : 1024LL * threads;
    case MATRIX:
        return 4LL * device->units;
    case PCIE:
        return token ? ROW : round_up((int64_t)fmin(1 << 27, room / 16), ROW);
    default:
        return 1;
    }
}

static void report(const Settings *settings, const Result *result, Figure figure) {
    const bool passed = result->status == PASS;
    output_progress("");
    if (!settings->json) {
        const int threads = point_threads(&result->point);
        const bool in_flops = strcmp(figure.unit, "flop/s") == 0;
        const char *unit = in_flops ? arithmetic_unit(result->cost.type) : figure.unit;
        printf("%-11s %-11s %14s", figure.name, result->point.variant.name,
               passed ? with_prefix(figure.value, unit).text : STATUS_NAMES[result->status]);
        if (is_kind(device_get(), "host"))
            printf("  on %d thread%s", threads, threads > 1 ? "s" : "");
        if (passed)
            table_check_notes(result);
        if (figure.unreliable)
            printf("  [unreliable: slower than one thread; is the machine busy?]");
        printf("%s%s\n", passed ? "" : "  ", result->reason);
    }
    Json record;
    json_begin(&record);
    record_result(&record, result);
    json_open(&record, "ceiling", '{');
    json_text(&record, "name", figure.name);
    json_measured(&record, "value", passed ? figure.value : NAN);
    json_text(&record, "unit", figure.unit);
    if (figure.attempts > 1)
        json_number(&record, "attempts", figure.attempts);
    if (figure.unreliable)
        json_flag(&record, "unreliable", true);
    json_close(&record, '}');
    output_record(settings, &record);
}

// Its value is NaN unless the run passed.
static Figure figure_of(const Ceiling *ceiling, const Result *result) {
    const double seconds = result->status == PASS ? result->seconds[COMPUTE] : NAN;
    if (ceiling->kind == LATENCY)
        return (Figure){ceiling->name, seconds, "s"};
    if (ceiling->kind == MEMORY)
        return (Figure){ceiling->name, result->cost.bytes / seconds, "B/s"};
    return (Figure){ceiling->name, result->cost.flops / seconds, "flop/s"};
}

static void report_transfers(const Settings *settings, Result *result) {
    const double up = result->footprint.upload / result->seconds[UPLOAD];
    const double down = result->footprint.download / result->seconds[DOWNLOAD];
    result->point.variant.name = "upload";
    report(settings, result, (Figure){"upload", up, "B/s"});
    result->point.variant.name = "download";
    report(settings, result, (Figure){"download", down, "B/s"});
}

// On arrays that stay allocated: an upload just after a release and an allocation is slower.
static void time_transfers(Storage *storage, Result *result) {
    enum { TRANSFERS = 7 };
    double up[TRANSFERS], down[TRANSFERS];
    storage_map(storage);
    for (int t = 0; t < TRANSFERS; t++) {
        const double start = seconds_now();
        storage_upload(storage, UPLOADED);
        up[t] = seconds_now() - start;
        storage_download(storage);
        down[t] = seconds_now() - start - up[t];
    }
    result->total_seconds -= result->seconds[UPLOAD] + result->seconds[DOWNLOAD];
    result->seconds[UPLOAD] = quantile(up, TRANSFERS, 0.5);
    result->seconds[DOWNLOAD] = quantile(down, TRANSFERS, 0.5);
    result->total_seconds += result->seconds[UPLOAD] + result->seconds[DOWNLOAD];
}

static Figure measure_once(const Settings *settings, const Ceiling *ceiling, int threads,
                           Result *result) {
    Point point = point_default(ceiling->workload, 1, settings);
    point_set_size(&point,
                   (double)size_for(ceiling, device_get(), threads ? threads : cpu_thread_limit()));
    point.threads = threads;
    output_progress(point.variant.name);
    Storage storage = {0};
    measure_point(&point, &storage, result);
    if (ceiling->kind == PCIE && result->status == PASS)
        time_transfers(&storage, result);
    storage_destroy(&storage);
    return figure_of(ceiling, result);
}

// All threads can do what one can, so a lower rate means that something else had the cores. The
// best attempt stands. A small gap is no fault: one core may take all of the memory's bandwidth.
static Figure measure_against(double one_thread, const Settings *settings, const Ceiling *ceiling,
                              Result *result) {
    enum { MOST_ATTEMPTS = 3 };
    static const double LEAST_SHARE = 0.9;
    static Result again;
    const double least = ceiling->kind == LATENCY ? 0 : one_thread;
    Figure best = measure_once(settings, ceiling, 0, result);
    int attempts = 1;
    for (; best.value < least && attempts < MOST_ATTEMPTS; attempts++) {
        const Figure figure = measure_once(settings, ceiling, 0, &again);
        if (figure.value > best.value || again.status == FAIL) {
            best = figure;
            *result = again;
        }
    }
    best.attempts = attempts;
    best.unreliable = best.value < LEAST_SHARE * least;
    return best;
}

// On a CPU each is measured with one thread, and then with all. False if a result was wrong.
static bool measure_all(const Settings *settings, const Device *device) {
    static Result result;
    double one_thread[CEILING_COUNT] = {0};
    bool all_right = true;
    const bool has_threads = is_kind(device, "host") && cpu_thread_limit() > 1;
    for (int c = 0; has_threads && c < CEILING_COUNT; c++) {
        if (!applies(&CEILINGS[c], device))
            continue;
        const Figure figure = measure_once(settings, &CEILINGS[c], 1, &result);
        report(settings, &result, figure);
        one_thread[c] = figure.value;
        all_right &= result.status != FAIL;
    }
    for (int c = 0; c < CEILING_COUNT; c++) {
        if (!applies(&CEILINGS[c], device))
            continue;
        const Figure figure = measure_against(one_thread[c], settings, &CEILINGS[c], &result);
        if (CEILINGS[c].kind == PCIE)
            report_transfers(settings, &result);
        else
            report(settings, &result, figure);
        all_right &= result.status != FAIL;
    }
    return all_right;
}

int command_ceilings(Arguments *arguments) {
    Settings settings = DEFAULT_SETTINGS;
    settings.force = true; // every size here is chosen to be quick
    while (*arguments->next)
        if (!take_common_setting(arguments, &settings) && !take_device(arguments, &settings))
            reject_argument(arguments);
    const Device *device = require_device(&settings);
    output_open(&settings);
    if (!settings.json)
        printf("ceilings of %s (%s)\n", device->name, device->kind);
    if (!kernels_reach_limits(device))
        fputs("Only clang's build measures a GPU's memory and arithmetic.\n", stderr);
    return measure_all(&settings, device) ? 0 : EXIT_WRONG;
}
