// A software pipeline of tasks. The device holds a few slots, each with room for one piece, and the
// pieces take them in turn. A piece's three stages depend on its slot, which orders them and holds
// back the next piece that needs it. Each also depends on its engine, which keeps pieces in order.
//
//   upload     0 1 2 3 4 5
//   compute      0 1 2 3 4 5
//   download       0 1 2 3 4 5          time ->
#include "pipeline.h"

#include <string.h>

#include "array.h"
#include "base/fail.h"
#include "base/registry.h"
#include "damage.h"
#include "hardware.h"
#include "watchdog.h"

// One slot for each stage, and one to even out pieces of unequal work.
enum { SLOTS = STAGES + 1 };

// More pieces shorten the time in which the pipeline fills and drains, but each costs launches.
enum { USUAL_PIECES = 16, SMALLEST_PIECE = 2 << 20, LARGEST_PIECE = 256 << 20 };

typedef struct {
    const Point *point;
    Storage *whole;
    int64_t steps, pieces, stride;
    Outputs outputs;
    Block slots[SLOTS][MAX_ARRAYS]; // addresses by which their memory on the device is known
    int64_t origin, began[STAGES];  // by clock_ns
    Run run;
} Flow;

static bool is_cut(const Storage *storage, int a) {
    return storage->arrays.at[a].split.by_rows;
}

static double bytes_of(const Point *point, bool cut) {
    const Arrays arrays = point_arrays(point, &point->problem);
    double bytes = 0;
    for (int a = 0; a < array_count(&arrays); a++)
        bytes += arrays.at[a].split.by_rows == cut ? array_bytes(&arrays.at[a]) : 0;
    return bytes;
}

static int64_t piece_count(const Point *point) {
    const double bytes = bytes_of(point, true);
    const double chosen = fmax(fmin(USUAL_PIECES, bytes / SMALLEST_PIECE), bytes / LARGEST_PIECE);
    const double pieces = point->settings->pieces ? point->settings->pieces : ceil(chosen);
    return larger(1, (int64_t)fmin(pieces, (double)split_rows(point)));
}

const char *pipeline_declines(const Point *point) {
    if (!split_rows(point) || pieces_exchange(point))
        return "this workload does not split into independent pieces";
    if (task_count(point->workload))
        return "its functions are timed as one task graph, which pieces would break up";
    return point_leaves_host(point) ? NULL : "on the CPU there are no copies to overlap";
}

double pipeline_device_bytes(const Point *point) {
    const int64_t rows = split_rows(point), pieces = piece_count(point);
    const double held = (double)(smaller(pieces, SLOTS) * pieces_of(rows, pieces));
    return bytes_of(point, false) + bytes_of(point, true) * held / (double)rows;
}

static int64_t common_divisor(int64_t first, int64_t second) {
    return second ? common_divisor(second, first % second) : first;
}

// Neighbouring pieces tend to cost alike, so in their own order a run of cheap ones would leave the
// kernels idle, and a run of dear ones the copies. A stride near the golden section mixes them.
static int64_t stride_for(int64_t pieces) {
    int64_t stride = larger((int64_t)(0.618 * (double)pieces), 1);
    while (common_divisor(stride, pieces) != 1)
        stride++;
    return stride;
}

// Pieces are numbered in the order in which they flow, which starts with the longest.
static Storage piece_of(const Flow *flow, int64_t number) {
    const int64_t place = number * flow->stride % flow->pieces;
    Storage piece =
        storage_piece(flow->whole, rows_of_piece(flow->whole->rows.count, flow->pieces, place));
    piece.mapped = true;
    return piece;
}

static void allocate_slots(Flow *flow) {
    const Storage longest = piece_of(flow, 0);
    for (int a = 0; a < longest.count; a++) {
        const size_t bytes = storage_bytes(&longest, a);
        if (!is_cut(&longest, a))
            storage_allocate(&longest, a);
        for (int s = 0; is_cut(&longest, a) && bytes && s < smaller(SLOTS, flow->pieces); s++)
            if (!block_reserve(&flow->slots[s][a], bytes) ||
                !device_allocate(flow->slots[s][a].data, bytes))
                fail(EXIT_MACHINE,
                     "the device has %.0f bytes available, but a piece of %s needs %zu; is another "
                     "program using it?",
                     device_free_bytes(), longest.arrays.at[a].name, bytes);
    }
}

static void release_slots(Flow *flow) {
    const Storage longest = piece_of(flow, 0);
    for (int a = 0; a < longest.count; a++) {
        if (!is_cut(&longest, a) && storage_on_device(&longest, a))
            device_release(longest.host[a]);
        for (int s = 0; s < SLOTS && flow->slots[s][a].data; s++) {
            device_release(flow->slots[s][a].data);
            block_free(&flow->slots[s][a]);
        }
    }
}

// With its host addresses associated with its slot, kernels and `target update` find that
// themselves.
static void associate_pieces(const Flow *flow, bool associated) {
    for (int64_t number = 0; number < flow->pieces; number++) {
        const Storage piece = piece_of(flow, number);
        for (int a = 0; a < piece.count; a++) {
            char *slot = flow->slots[number % SLOTS][a].data;
            if (slot && associated)
                device_lend(slot, piece.host[a], storage_bytes(&piece, a));
            else if (slot)
                device_take_back(piece.host[a]);
        }
    }
}

static void begin_stage(Flow *flow, int stage) {
    flow->began[stage] = clock_ns();
}

static void end_stage(Flow *flow, int stage, int64_t number) {
    const Span span = {flow->began[stage] - flow->origin, clock_ns() - flow->origin};
    flow->run.seconds[UPLOAD + stage] += 1e-9 * (double)(span.end - span.start);
    if (number < PIECES_SHOWN)
        flow->run.pipeline.spans[number][stage] = span;
}

static void prepare_check(const Flow *flow, Storage *piece, int64_t number) {
    damage_hash_constants(piece);
    damage_guard_device(piece);
    for (int a = 0; flow->outputs == POISONED && a < piece->count; a++)
        if (storage_on_device(piece, a) && !is_uploaded(&piece->arrays.at[a]) &&
            (is_cut(flow->whole, a) || number == 0))
            device_set_bytes(piece->host[a], POISON, storage_bytes(piece, a));
}

static void compute_piece(Flow *flow, int64_t number) {
    Storage piece = piece_of(flow, number);
    if (flow->outputs != UNCHECKED)
        prepare_check(flow, &piece, number);
    Problem problem = storage_problem(&piece, flow->point);
    problem.steps = flow->steps;
    begin_stage(flow, COMPUTE - UPLOAD);
    flow->point->variant.run(&problem);
    for (int a = 0; a < piece.count; a++) // what swap_arrays has moved
        if (is_result(&piece.arrays.at[a]) && problem.array[a] != piece.host[a])
            device_copy(piece.host[a], problem.array[a], storage_bytes(&piece, a));
    end_stage(flow, COMPUTE - UPLOAD, number);
    if (flow->outputs != UNCHECKED)
        damage_search_device(&piece);
    if (piece.damage[0] && !flow->whole->damage[0])
        memcpy(flow->whole->damage, piece.damage, sizeof piece.damage);
}

// An array that is not cut goes up with the first piece, and comes back with the last.
static void create_copies(Flow *flow, int64_t number, Phase direction, char *slot, char *engine) {
    const Storage piece = piece_of(flow, number);
    const bool up = direction == UPLOAD;
    const Roles roles = up ? UPLOADED | (flow->outputs == AS_ON_HOST ? OUTPUTS : 0) : RESULTS;
    const int stage = (int)(direction - UPLOAD);
#pragma omp task depend(inout : *slot, *engine)
    begin_stage(flow, stage);
    for (int a = 0; a < piece.count; a++) {
        char *data = piece.host[a];
        const size_t bytes = storage_bytes(&piece, a);
        const bool is_due = is_cut(flow->whole, a) || number == (up ? 0 : flow->pieces - 1);
        if (!is_due || !bytes || !storage_has_role(&piece, a, roles))
            continue;
        if (up) { // NOLINT(*branch-clone): it does not read the clauses
#pragma omp target update to(data[ : bytes]) nowait depend(inout : *slot)
        } else {
#pragma omp target update from(data[ : bytes]) nowait depend(inout : *slot)
        }
    }
#pragma omp task depend(inout : *slot, *engine)
    end_stage(flow, stage, number);
}

// A variant has finished when it returns, so its task holds a thread; the others see to the copies.
static void run_tasks(Flow *flow) {
    char slots[SLOTS], uplink, multiprocessors, downlink; // only their addresses matter
#pragma omp parallel num_threads(STAGES)
#pragma omp single
    for (int64_t number = 0; number < flow->pieces; number++) {
        char *slot = &slots[number % SLOTS];
        create_copies(flow, number, UPLOAD, slot, &uplink);
#pragma omp task depend(inout : *slot, multiprocessors)
        compute_piece(flow, number);
        create_copies(flow, number, DOWNLOAD, slot, &downlink);
    }
}

Run pipeline_run(const Point *point, Storage *storage, int64_t steps, Outputs outputs) {
    const int64_t pieces = piece_count(point);
    Flow flow = {point, storage, steps, pieces, stride_for(pieces), outputs};
    timeline_reset(outputs == POISONED);
    const double start = seconds_now();
    allocate_slots(&flow);
    associate_pieces(&flow, true);
    const double mapped = seconds_now();
    flow.origin = clock_ns();
    watchdog_enter_variant(mapped);
    if (runs_on_gpu()) {
        run_tasks(&flow);
    } else { // crunch_tasks says why
#pragma omp parallel num_threads(1)
        run_tasks(&flow);
    }
    const double drained = seconds_now();
    watchdog_leave_variant(drained);
    associate_pieces(&flow, false);
    release_slots(&flow);
    Run *run = &flow.run;
    run->seconds[ALLOCATE] = mapped - start;
    run->seconds[RELEASE] = seconds_now() - drained;
    run->overlap =
        run->seconds[UPLOAD] + run->seconds[COMPUTE] + run->seconds[DOWNLOAD] - (drained - mapped);
    run->pipeline.pieces = flow.pieces;
    run->timeline = timeline_collect(outputs == POISONED);
    storage->stepped = storage->written = true;
    return *run;
}
