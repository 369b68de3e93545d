#include "storage.h"

#include "array.h"
#include "base/device.h"
#include "base/fail.h"
#include "base/npy.h"
#include "base/ranks.h"
#include "base/survey.h"

Rows storage_rows(const Storage *storage, int a) {
    return storage->arrays.at[a].split.by_rows ? storage->rows
                                               : (Rows){0, storage->arrays.at[a].rows};
}

int64_t storage_origin(const Storage *storage, int a) {
    Array before = storage->arrays.at[a];
    before.rows = storage_rows(storage, a).first;
    return array_elements(&before);
}

size_t storage_bytes(const Storage *storage, int a) {
    return (size_t)array_bytes(&storage->arrays.at[a]);
}

bool storage_has_role(const Storage *storage, int a, Roles roles) {
    return roles >> storage->arrays.at[a].role & 1;
}

bool storage_has_any(const Storage *storage, Roles roles) {
    for (int a = 0; a < storage->count; a++)
        if (storage_has_role(storage, a, roles))
            return true;
    return false;
}

// The device's scratch arrays need a host address to be known by, but no memory behind it.
static bool is_address_only(const Storage *storage, int a) {
    return storage->leaves_host && storage->arrays.at[a].role == SCRATCH;
}

static void fill_array(const Storage *storage, int a) {
    const Point *point = &storage->point;
    const Array *array = &storage->arrays.at[a];
    if (storage->starts[a].data && !storage->rough) {
        parallel_copy(storage->host[a], storage->starts[a].data, storage_bytes(storage, a));
        return;
    }
    if (point->settings->load && is_input(array) && !storage->rough) {
        npy_load(point->settings->load, &storage->whole.at[a], storage_rows(storage, a),
                 storage->host[a]);
        return;
    }
    double (*fill)(const Problem *, int, int64_t) =
        storage->rough ? point->workload->rough_fill : point->workload->fill;
    const bool is_prepared = (point->workload->prepare && !point->settings->load) ||
                             (point->workload->derive && array->role == TABLE);
    if (!fill && is_prepared) {
        parallel_set(storage->host[a], 0, storage_bytes(storage, a));
        return;
    }
    if (!fill)
        fail(EXIT_USAGE, "workload %s has no fill%s to make %s", point->workload->name,
             array->role == TABLE ? " or derive" : " or prepare", array->name);
    const int64_t elements = array_elements(array), origin = storage_origin(storage, a);
#pragma omp parallel for num_threads(host_threads()) schedule(static)
    for (int64_t i = 0; i < elements; i++)
        element_set(storage->host[a], array->type, i, fill(&point->problem, a, origin + i));
}

// The workload's hooks run once. Its updated arrays start afresh from copies.
static bool prepare_arrays(Storage *storage) {
    Point point = storage->point;
    const Workload *workload = point.workload;
    const bool prepares = workload->prepare && !point.settings->load;
    point_survey(&point); // again if another came between, since it may keep what it has read
    const Problem problem = storage_problem(storage, &point);
    if (prepares)
        workload->prepare(&problem);
    const char *complaint = workload->derive ? workload->derive(&problem) : NULL;
    if (complaint)
        fail(EXIT_USAGE, "%s: %s", point.settings->load ? point.settings->load : workload->name,
             complaint);
    for (int a = 0; prepares && a < storage->count; a++)
        if (storage->arrays.at[a].role == UPDATED) {
            if (!block_allocate(&storage->starts[a], storage_bytes(storage, a)))
                return false;
            parallel_copy(storage->starts[a].data, storage->host[a], storage_bytes(storage, a));
        }
    return true;
}

static bool is_transferred(const Storage *storage, int a) {
    return storage->leaves_host && !is_address_only(storage, a) && storage_bytes(storage, a) > 0;
}

static void unpin_first(const Storage *storage, int count) {
    for (int a = 0; a < count; a++)
        if (is_transferred(storage, a))
            device_unpin(storage->host[a]);
}

static bool pin_all(const Storage *storage) {
    for (int a = 0; a < storage->count; a++)
        if (is_transferred(storage, a) &&
            !device_pin(storage->host[a], storage_bytes(storage, a))) {
            unpin_first(storage, a);
            return false;
        }
    return true;
}

static bool allocate_arrays(Storage *storage) {
    for (int a = 0; a < array_count(&storage->arrays); a++) {
        Block *block = &storage->blocks[a];
        const size_t halo = (size_t)halo_bytes(&storage->arrays.at[a]);
        const size_t bytes = halo + storage_bytes(storage, a) + halo;
        if (!(is_address_only(storage, a) ? block_reserve : block_allocate)(block, bytes))
            return false;
        storage->host[a] = storage->place[a] = block->data + halo;
        storage->count++;
    }
    const size_t staged = (size_t)staging_bytes(&storage->arrays);
    return !staged || block_allocate(&storage->staging, staged);
}

static bool make_inputs(Storage *storage) {
    for (int a = 0; a < storage->count; a++)
        if (storage->arrays.at[a].role == INPUT || storage->arrays.at[a].role == TABLE)
            fill_array(storage, a);
    storage->stepped = storage->written = true;
    storage_reset(storage);
    return prepare_arrays(storage);
}

bool storage_create(Storage *storage, const Point *point) {
    *storage = (Storage){.point = *point,
                         .whole = point_arrays(point, &point->problem),
                         .arrays = share_arrays(point, ranks_own()),
                         .rows = share_rows(point, ranks_own()),
                         .leaves_host = point_leaves_host(point)};
    if (!ranks_all(allocate_arrays(storage) && make_inputs(storage))) {
        storage_destroy(storage);
        return false;
    }
    storage->pinned = storage->leaves_host && point->memory == PINNED && pin_all(storage);
    if (storage->pinned && storage->staging.data)
        device_pin(storage->staging.data, storage->staging.bytes);
    return true;
}

void storage_destroy(Storage *storage) {
    storage_unmap(storage);
    if (storage->pinned)
        unpin_first(storage, storage->count);
    if (storage->pinned && storage->staging.data)
        device_unpin(storage->staging.data);
    block_free(&storage->staging);
    for (int a = 0; a < storage->count; a++) {
        block_free(&storage->blocks[a]);
        block_free(&storage->starts[a]);
    }
    *storage = (Storage){0};
}

Storage storage_piece(const Storage *whole, Rows rows) {
    Storage piece = *whole;
    piece.rows = rows;
    piece.has_digests = false;
    for (int a = 0; a < piece.count; a++) {
        Array *array = &piece.arrays.at[a];
        if (!array->split.by_rows)
            continue;
        array->rows = rows.count;
        piece.blocks[a].data += rows.first * (size_t)row_bytes(array);
        piece.blocks[a].bytes = storage_bytes(&piece, a);
        piece.host[a] = piece.place[a] = piece.blocks[a].data;
    }
    return piece;
}

bool storage_serves(const Storage *storage, const Point *point) {
    const Problem *held = &storage->point.problem;
    if (storage->point.workload != point->workload || held->n != point->problem.n ||
        held->seed != point->problem.seed || storage->point.memory != point->memory ||
        storage->leaves_host != point_leaves_host(point) || storage->damage[0])
        return false;
    const Arrays wanted = point_arrays(point, &point->problem);
    if (array_count(&wanted) != storage->count)
        return false;
    for (int a = 0; a < storage->count; a++)
        if (array_bytes(&wanted.at[a]) != array_bytes(&storage->whole.at[a]))
            return false;
    for (int o = 0; o < MAX_OPTIONS; o++)
        if (held->option[o] != point->problem.option[o])
            return false;
    return true;
}

Problem storage_problem(const Storage *storage, const Point *point) {
    Problem problem = point->problem;
    problem.block = device_block(point->block);
    problem.first_row = storage->rows.first;
    problem.rows = storage->rows.count;
    for (int a = 0; a < storage->count; a++)
        problem.array[a] = storage->host[a];
    return problem;
}

Problem storage_kernel_problem(const Storage *storage, const Point *point) {
    Problem problem = storage_problem(storage, point);
    for (int a = 0; a < storage->count; a++)
        problem.array[a] = storage->place[a];
    return problem;
}

void storage_follow(Storage *storage, const Problem *after) {
    for (int a = 0; a < storage->count; a++) {
        storage->place[a] = after->array[a];
        if (!storage->leaves_host)
            storage->host[a] = after->array[a];
    }
    if (!storage->leaves_host)
        storage->stepped = storage->written = true;
}

void storage_rewind(Storage *storage) {
    for (int a = 0; storage->stepped && a < storage->count; a++)
        if (storage->arrays.at[a].role == UPDATED)
            fill_array(storage, a);
    storage->stepped = false;
}

void storage_reset(Storage *storage) {
    storage_rewind(storage);
    for (int a = 0; storage->written && a < storage->count; a++)
        if (!is_uploaded(&storage->arrays.at[a]) && !is_address_only(storage, a))
            parallel_set(storage->host[a], POISON, storage_bytes(storage, a));
    storage->written = false;
}

void storage_use_rough_inputs(Storage *storage, bool rough) {
    storage->stepped |= rough != storage->rough;
    storage->rough = rough;
}

bool storage_on_device(const Storage *storage, int a) {
    return storage->leaves_host && storage->mapped && storage_bytes(storage, a) > 0;
}

void storage_allocate(const Storage *storage, int a) {
    if (storage_on_device(storage, a) &&
        !device_allocate(storage->blocks[a].data, storage->blocks[a].bytes))
        fail(EXIT_MACHINE,
             "the device has %.0f bytes available, but %s needs %zu; is another program using it?",
             device_free_bytes(), storage->arrays.at[a].name, storage_bytes(storage, a));
}

void storage_map(Storage *storage) {
    if (storage->mapped)
        return;
    storage->mapped = true;
    storage->guarded = false;
    for (int a = 0; a < storage->count; a++) {
        storage->place[a] = storage->host[a];
        storage_allocate(storage, a);
    }
}

void storage_unmap(Storage *storage) {
    for (int a = 0; a < storage->count; a++)
        if (storage_on_device(storage, a))
            device_release(storage->blocks[a].data);
    storage->mapped = false;
}

void storage_poison_device(const Storage *storage) {
    for (int a = 0; a < storage->count; a++)
        if (storage_on_device(storage, a) && !is_uploaded(&storage->arrays.at[a]))
            device_set_bytes(storage->place[a], POISON, storage_bytes(storage, a));
}

void storage_upload(const Storage *storage, Roles roles) {
    for (int a = 0; a < storage->count; a++)
        if (storage_on_device(storage, a) && storage_has_role(storage, a, roles))
            device_upload(storage->place[a], 0, storage->host[a], storage_bytes(storage, a));
}

void storage_download(Storage *storage) {
    for (int a = 0; a < storage->count; a++)
        if (storage_on_device(storage, a) && is_result(&storage->arrays.at[a]))
            device_download(storage->host[a], storage->place[a], 0, storage_bytes(storage, a));
    storage->stepped = storage->written = true;
}
