// One point of a sweep: what to run, and how.
#pragma once

#include "registry.h"

enum { DEFAULT_BLOCK = 256 };

typedef enum { RESIDENT, COPY_EVERY_STEP, PIPELINED } DataMode;
typedef enum { PINNED, PAGEABLE } HostMemory;
extern const char *const DATA_NAMES[], *const MEMORY_NAMES[];

// What holds for every point of a command.
typedef struct {
    const char *load, *save, *out; // NULL when not given
    uint64_t loaded_digest;        // of the loaded values; 0 if there are none
    int64_t loaded_lengths[MAX_DATA_LENGTHS];
    bool json, verify_full, force, dry_run, run_once, spin, mpi;
    double budget_seconds;  // for one point's timed runs
    double limit_seconds;   // a run estimated to take longer is refused
    double burn_in_seconds; // of checked runs, before the timed ones
    int repeats;            // 0: until the median is steady
    double pieces;          // of a pipeline; 0: chosen by the size
    int device;             // OpenMP's number for it, or -1 for its default
} Settings;

extern const Settings DEFAULT_SETTINGS;

typedef struct {
    const Workload *workload;
    Variant variant;
    VariantFile *file;    // that the variant comes from, or NULL
    const char *fallback; // the variant whose kernel, cost and traits that has taken, or NULL
    Problem problem;      // without arrays
    double size;          // as asked for, which may exceed an int64_t; INFINITY for max
    int block;            // as asked for
    int threads;          // of the CPU; 0 for all
    DataMode data;
    HostMemory memory;
    bool without_cross_check; // the check makes do with samples, where memory is short
    const Settings *settings;
} Point;

// A variant at its workload's defaults.
Point point_default(const Workload *workload, int variant, const Settings *settings);
void point_set_size(Point *point, double size);

// Once the size and the threads are settled: follows the variant's fallback, if it has one here.
void point_take_fallback(Point *point);
// Takes the cost and the traits of the variant to which a run handed its data over.
void point_note_fallback(Point *point, const char *other);

// Why the workload or the variant cannot serve it, or NULL.
const char *point_declines(const Point *point);

// With the variant's own tables and scratch. `problem` is the point's, or a piece of it.
Arrays point_arrays(const Point *point, const Problem *problem);

bool point_is_reference(const Point *point);
bool point_leaves_host(const Point *point); // runs on a device with its own memory
// Whether matrix_unit.h has an instruction for this type on this device.
bool has_matrix_units(Type type);

int point_threads(const Point *point); // of the host that its kernels run on

Cost point_cost(const Point *point);

// The range of --size, with its default in this build.
Parameter size_parameter(const Workload *workload);
int64_t small_size(const Workload *workload);
