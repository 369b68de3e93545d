// The seam between a workload and the harness. A workload is one constant Workload record; the
// harness derives options, sweeps, allocation, transfers, files, checking and records from it.
// Most workloads need no other header; array.h reads elements whose type is chosen at run time.
// docs/guide/extending.md walks through an example.
#pragma once

#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arithmetic.h"
#include "machine.h"
#include "trace.h"

// Lists of these have one place more, by which the harness sees that one is too long.
enum { MAX_OPTIONS = 8, MAX_ARRAYS = 32, MAX_VARIANTS = 8, MAX_FACTS = 4 };
enum { MAX_ARRAY_AXES = 4, MAX_DATA_LENGTHS = 4 };

// Wherever elements are numbered, as in fill and expect, a complex number is two: the real part,
// and then the imaginary. Kernels may read it as C's `double _Complex` or `float _Complex`.
typedef enum {
    F64,
    F32,
    I64,
    I32,
    I8,
    UNSIGNED_64,
    UNSIGNED_32,
    UNSIGNED_16,
    UNSIGNED_8,
    COMPLEX_F64,
    COMPLEX_F32,
} Type;

typedef enum {
    INPUT,   // generated or loaded, and never written
    OUTPUT,  // every element is written, but for those of its border. The host may write a scalar
    UPDATED, // an input that the steps overwrite
    TABLE,   // a generated constant: uploaded, but not loaded or saved
    SCRATCH, // working space that never leaves the device
} Role;

// A row-major array. The extents of the axes that it does not have are 0.
typedef struct {
    const char *name;
    Type type;
    Role role;
    int64_t rows, columns, third, fourth;
    int border[MAX_ARRAY_AXES]; // of an output: how much is never written, at both ends of each
                                // axis
    // Optional: what becomes of it when the problem is cut into pieces; see docs/guide/pieces.md.
    struct {
        bool by_rows; // a piece holds its own rows, and p->array points to the first of them
        int reach;    // the rows on either side of its own that one step reads
        int halo;     // the most of those rows that a pass needs: `reach` for each of its steps
        bool summed;  // each piece holds it whole, and adds its part to the others'
    } split;
} Array;

typedef struct {
    Array at[MAX_ARRAYS + 1];
} Arrays;

// A command-line option. With `choices` (ended by NULL), its value is an index into them.
typedef struct {
    const char *name, *help;
    double initial, least, most;
    bool real; // takes fractions too
    const char *const *choices;
    bool takes_file; // a path may stand in place of a choice; see Problem.file
} Parameter;

// One point of a sweep. Copy what a kernel needs into local variables: this struct stays on the
// host, while the array pointers are mapped, so a target region can use them as they are.
typedef struct {
    int64_t n;                        // --size
    int64_t steps, first_step;        // make `steps` steps, numbered from `first_step`
    int block;                        // threads a team (in CUDA, a block)
    uint64_t seed;                    // --seed
    double option[MAX_OPTIONS];       // in the order of Workload.options
    void *array[MAX_ARRAYS];          // in the order of Workload.arrays; see swap_arrays
    int64_t length[MAX_DATA_LENGTHS]; // as Workload.survey sets them
    const char *file[MAX_OPTIONS];    // the path that an option was given, or NULL
    int64_t first_row, rows;          // of the piece in hand, where arrays are split
} Problem;

// The least that all steps of a problem must compute, and move to or from DRAM (on a GPU, global
// memory).
typedef struct {
    double flops, bytes;
    double items; // in the workload's own unit: pairs, keys, cells
    Type type;    // of the arithmetic
    // Optional, for `offlab model`.
    double accesses;        // elements in those bytes, where they are not all of `type`
    double shared_accesses; // elements of `type` read from or written to shared memory
    // Optional: where the flops are emulated in int8, the operations that are really made.
    double int8_ops;
} Cost;

// Ways to count one problem's cost, such as with and without a cache. They end at an empty name.
typedef struct {
    struct {
        char name[48];
        Cost cost;
    } at[4];
} NamedCosts;

// An element passes when |result - value| <= bound.
typedef struct {
    double value, bound;
} Expected;

// Makes p->steps steps on arrays that are in place, and has finished when it returns.
// It does not allocate, copy to or from the device, time or print. The check may ask for 0 steps.
typedef void Kernel(Problem *p);

// Another variant, which runs in place of the one that was asked for. The record names it.
typedef struct {
    const char *variant; // NULL for none
    int block;           // its p->block, if that is not to be the point's
} Fallback;

typedef struct {
    const char *name;
    const char *idea; // one sentence: why it should be faster
    Kernel *run;
    bool fixed_team;   // sets its own team shape, so --block does not apply
    bool primitives;   // leaves standard OpenMP for the machine primitives
    bool matrix_units; // multiplies on the tensor cores, where there are any
    const char *(*declines)(const Problem *p); // optional: why it cannot serve p, or NULL
    Cost (*cost)(const Problem *p);            // optional: where it differs from the workload's
    Fallback (*fallback)(const Problem *p);    // optional: where another variant serves p better
    Arrays (*arrays)(const Problem *p);        // optional: where it needs more tables or scratch
    const char *source; // in a built-in workload's folder, the file that a report links to
} Variant;

// A node of a task graph. `depends` is the text of the task's own depend clauses.
typedef struct {
    const char *name, *depends;
    Cost (*cost)(const Problem *p); // of one step
    bool spans_production;          // production_begin and production_end fall inside it
} Task;

typedef struct {
    struct {
        const char *name;
        double value;
        bool bank_conflict; // the value is the predicted degree of one
    } at[MAX_FACTS];
} Facts;

// Set the fields by name. A workload needs name, size.initial, arrays, cost, reference, and a way
// to make its inputs; the rest is optional.
typedef struct {
    // What it is, and its options.
    const char *name, *summary;
    Parameter size;     // its help, initial, least and most
    int64_t small_size; // done in a moment, even in the emulated build, whose default it is
    Parameter options[MAX_OPTIONS + 1];
    const char *(*declines)(const Problem *p);    // why no variant can serve p, or NULL
    void (*shrink)(Problem *p, double available); // sets options so that a large p fits

    // Its data. The hooks run on the host in this order; survey and derive return why the data
    // cannot be used, or NULL. --load takes the place of survey, fill and prepare.
    const char *(*survey)(Problem *p); // before the arrays exist: sets p->length, and a file's p->n
    Arrays (*arrays)(const Problem *p);
    double (*fill)(const Problem *p, int array, int64_t index); // one generated input element
    void (*prepare)(const Problem *p);       // writes inputs that are not made an element at a time
    const char *(*derive)(const Problem *p); // writes the tables that follow from the inputs

    // Its kernels.
    Kernel *reference; // sequential, without OpenMP
    Variant variants[MAX_VARIANTS + 1];
    Task tasks[MAX_TASKS + 1];
    bool restarts; // the time depends on the state, so each timed run starts from the inputs

    // Its check; docs/reference/checking.md says which of these is used when. With none of them,
    // results must equal the reference's exactly.
    double tolerance; // against the reference: a share of the array's largest value, per step
    Expected (*expect)(const Problem *start, int array, int64_t index); // one result element
    double (*expect_cost)(const Problem *p); // of one expect, if not its share of the flops
    int64_t (*pick)(const Problem *p, uint64_t random); // a sample where results are not trivial
    int64_t (*audit)(const Problem *result); // proves the first result: a wrong index, or -1
    bool chaotic; // errors grow too fast to follow: expect makes one step, from the one before
    // Where expect is too slow for every element, results are compared with those of `plain`, a
    // simple variant. Expect decides where they differ by more than plain_tolerance of their size.
    Kernel *plain;
    double (*plain_tolerance)(const Problem *p, int array);
    // Where the inputs are too regular to show a fault: the updated arrays of one more checked run.
    double (*rough_fill)(const Problem *p, int array, int64_t index);

    // Its cost, and what is shown beside its time.
    Cost (*cost)(const Problem *p);
    Cost (*counted_cost)(const Problem *result); // where the work shows only in the result
    const char *item;                            // what Cost.items counts
    const char *rate_unit; // "B/s" or "flop/s", where speed is not quoted in items a second
    Facts (*facts)(const Problem *p);

    // For `offlab model`, which fits formulas to the costs.
    const char *cost_notes;                                          // how the counts come about
    NamedCosts (*named_costs)(const Problem *p, double cost_option); // shown in place of `cost`
    Parameter cost_option; // one that only named_costs has
} Workload;

// Ends a workload's file, and is all that the harness needs to find it.
#define REGISTER_WORKLOAD(workload)                                      \
    __attribute__((constructor)) static void register_##workload(void) { \
        registry_add(&(workload));                                       \
    }
void registry_add(const Workload *workload);

// Ends a file that holds a variant of a built-in workload. After its kernel, it may set
// `.declines`.
#define REGISTER_VARIANT(workload, ...)                                   \
    __attribute__((constructor)) static void register_variant(void) {     \
        registry_offer_variant(#workload, (Variant){.run = __VA_ARGS__}); \
    }
void registry_offer_variant(const char *workload, Variant variant);

// The num_teams for `pieces` pieces of work: a team for each on a GPU, one for each core on a CPU.
int team_count(int64_t pieces);

// Inside a team whose thread_limit is a TEAM_WIDTH. Being a constant on a CPU, it lets a loop that
// strides by the width be vectorised there.
INLINE int team_width(void) {
    return TEAM_WIDTH(omp_get_num_threads());
}

// The num_threads for a parallel loop that stays on the host.
int host_threads(void);

// What this process could still allocate, so that a survey can refuse a file before reading it.
double host_bytes_available(void);

// Lets a result that lies in a scratch array of the same shape become the output, with no copy.
static inline void swap_arrays(Problem *p, int first, int second) {
    void *held = p->array[first];
    p->array[first] = p->array[second];
    p->array[second] = held;
}

// The text of a macro's expansion, for Task.depends.
#define TEXT_OF(...) TEXT_OF_TOKENS(__VA_ARGS__)
#define TEXT_OF_TOKENS(...) #__VA_ARGS__
