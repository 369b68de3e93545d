// Messages go through the host, so that any MPI will do, whether or not it knows of GPUs.
//
//   rank r - 1   ... own rows  EDGE |  halo
//                               |       ^
//                               v       |
//   rank r                    halo  |  EDGE  interior  EDGE | halo
#include "exchanges.h"

#include <string.h>

#include "array.h"
#include "base/fail.h"
#include "base/ranks.h"
#include "base/threads.h"
#include "exchange.h"
#include "hardware.h"
#include "timeline.h"

static const Storage *served;
static Traffic *traffic;

void exchange_serve(const Storage *storage, Traffic *total) {
    served = storage;
    traffic = total;
}

// Where a share's rows are sent from, and where its neighbours' are to go.
typedef struct {
    const char *own_start, *own_end;
    char *above_end, *below_start;
} Buffers;

// Where shares are thinner than a halo is deep, it comes from several ranks. Returns the bytes
// sent.
static double begin_messages(const Storage *storage, int a, int64_t depth, Buffers buffers) {
    const Rows own = storage->rows;
    const int64_t row = (int64_t)row_bytes(&storage->whole.at[a]);
    double total = 0;
    for (int other = 0; own.count > 0 && other < ranks_count(); other++) {
        const Rows theirs = rows_of_piece(storage->whole.at[a].rows, ranks_count(), other);
        const bool is_above = other < ranks_own();
        const int64_t gap = is_above ? own.first - (theirs.first + theirs.count)
                                     : theirs.first - (own.first + own.count);
        if (other == ranks_own() || theirs.count == 0 || gap >= depth)
            continue;
        const int64_t sent = row * smaller(depth - gap, own.count);
        const int64_t received = row * smaller(depth - gap, theirs.count);
        ranks_receive(is_above ? buffers.above_end - gap * row - received
                               : buffers.below_start + gap * row,
                      received, other);
        ranks_send(is_above ? buffers.own_start : buffers.own_end - sent, sent, other);
        total += (double)sent;
    }
    return total;
}

void exchange_gather(const Storage *storage, int a, int64_t depth, char *to) {
    const Array *whole = &storage->whole.at[a];
    const int64_t above =
        storage->rows.first - rows_widened(storage->rows, depth, whole->rows).first;
    const char *own = storage->host[a];
    char *middle = to + above * (int64_t)row_bytes(whole);
    const size_t bytes = storage_bytes(storage, a);
    begin_messages(storage, a, depth, (Buffers){own, own + bytes, middle, middle + bytes});
    parallel_copy(middle, own, bytes);
    ranks_wait();
}

static void copy_out(char *staged, char *array, int64_t offset, int64_t bytes) {
    if (bytes > 0 && served->leaves_host)
        device_download(staged, array, offset, bytes);
    else
        memcpy(staged, array + offset, bytes);
}

static void copy_in(char *array, int64_t offset, const char *staged, int64_t bytes) {
    if (bytes > 0 && served->leaves_host)
        device_upload(array, offset, staged, bytes);
    else
        memcpy(array + offset, staged, bytes);
}

static void count_exchange(double seconds, double exposed_seconds) {
    traffic->seconds += seconds;
    traffic->exposed_seconds += exposed_seconds;
    traffic->count++;
}

// One exchange of halos. All lengths are in bytes.
typedef struct {
    int array;
    int64_t depth; // in rows
    char *own;     // as kernels know it
    int64_t own_length, above, below, edge;
} Halos;

static Halos halos_of(const Problem *p, int a, int steps) {
    const Array *array = &served->whole.at[a];
    const int64_t depth = (int64_t)steps * array->split.reach, row = (int64_t)row_bytes(array);
    if (!array->split.by_rows || depth > array->split.halo)
        fail(EXIT_USAGE, "a pass of %d steps needs %s split by rows, with a halo of %ld", steps,
             array->name, depth);
    const Rows wide = rows_widened(served->rows, depth, array->rows);
    const int64_t above = p->first_row - wide.first, below = wide.count - p->rows - above;
    return (Halos){a,
                   depth,
                   p->array[a],
                   row * p->rows,
                   row * above,
                   row * below,
                   row * smaller(depth, p->rows)};
}

// The staging area holds the halo above, the halo below, the top edge and the bottom edge.
static void send_edges(const Halos *halos) {
    char *above_end = served->staging.data + halos->above;
    char *top = above_end + halos->below, *bottom = top + halos->edge;
    copy_out(top, halos->own, 0, halos->above ? halos->edge : 0);
    copy_out(bottom, halos->own, halos->own_length - halos->edge, halos->below ? halos->edge : 0);
    traffic->bytes += begin_messages(served, halos->array, halos->depth,
                                     (Buffers){top, bottom + halos->edge, above_end, above_end});
}

static void receive_halos(const Halos *halos) {
    ranks_wait();
    copy_in(halos->own, -halos->above, served->staging.data, halos->above);
    copy_in(halos->own, halos->own_length, served->staging.data + halos->above, halos->below);
}

typedef struct {
    Pass *pass;
    const Problem *p;
    int steps;
} Work;

static void make_rows(Work work, int64_t top, int64_t bottom) {
    if (top < bottom)
        work.pass(work.p, work.steps, top, bottom);
}

// Many an MPI moves data only inside its own calls. So one thread stays in those, while another
// waits for the device.
static void overlap_by_threads(const Halos *halos, Work work, int64_t top, int64_t bottom) {
    const double start = seconds_now();
    double exchanged = start, computed = start;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            send_edges(halos);
            receive_halos(halos);
            exchanged = seconds_now();
        }
        if (omp_get_thread_num() == omp_get_num_threads() - 1) {
            make_rows(work, top, bottom);
            computed = seconds_now();
        }
    }
    count_exchange(exchanged - start, fmax(exchanged - computed, 0));
}

// On a CPU no core is to spare, so the messages get as far as they can by themselves.
static void overlap_in_turn(const Halos *halos, Work work, int64_t top, int64_t bottom) {
    const double start = seconds_now();
    send_edges(halos);
    const double sent = seconds_now();
    make_rows(work, top, bottom);
    const double computed = seconds_now();
    receive_halos(halos);
    const double seconds = sent - start + seconds_now() - computed;
    count_exchange(seconds, seconds);
}

void exchange_halos_during(Pass *pass, const Problem *p, int array, int steps) {
    const Work work = {pass, p, steps};
    const int64_t first = p->first_row, end = first + p->rows;
    if (!exchange_is_needed() || p->rows == 0) {
        make_rows(work, first, end);
        return;
    }
    const Halos halos = halos_of(p, array, steps);
    const int64_t top = smaller(first + (halos.above ? halos.depth : 0), end);
    const int64_t bottom = larger(end - (halos.below ? halos.depth : 0), top);
    if (runs_on_gpu() && cpu_thread_limit() > 1)
        overlap_by_threads(&halos, work, top, bottom);
    else
        overlap_in_turn(&halos, work, top, bottom);
    make_rows(work, first, top);
    make_rows(work, bottom, end);
}

bool exchange_is_needed(void) {
    return ranks_count() > 1;
}

void exchange_sum(const Problem *p, int array) {
    if (!exchange_is_needed())
        return;
    if (!served->whole.at[array].split.summed)
        fail(EXIT_USAGE, "exchange_sum needs %s to be declared as summed",
             served->whole.at[array].name);
    const double start = seconds_now();
    const int64_t bytes = (int64_t)storage_bytes(served, array);
    copy_out(served->staging.data, p->array[array], 0, bytes);
    ranks_reduce((double *)served->staging.data, bytes / sizeof(double), REDUCE_SUM);
    copy_in(p->array[array], 0, served->staging.data, bytes);
    traffic->bytes += (double)bytes;
    const double seconds = seconds_now() - start;
    count_exchange(seconds, seconds);
}
