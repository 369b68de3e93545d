#include "storage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "array.h"
#include "base/device.h"
#include "base/fail.h"
#include "base/npy.h"

enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };

static size_t bytes_of(const Storage *storage, int a) {
    return (size_t)array_bytes(&storage->arrays.at[a]);
}

// The device's scratch arrays need a host address to be known by, but no memory behind it.
static bool is_address_only(const Storage *storage, int a) {
    return storage->leaves_host && storage->arrays.at[a].role == SCRATCH;
}

static void *reserve_addresses(size_t bytes) {
    void *start =
        mmap(NULL, bytes + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

// Huge pages make first touch, pinning and strided access much cheaper.
static void *allocate_pages(size_t bytes) {
    void *start;
    if (posix_memalign(&start, bytes >= HUGE_PAGE ? HUGE_PAGE : PAGE, bytes ? bytes : 1) != 0)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(start, bytes, MADV_HUGEPAGE);
    return start;
}

// In parallel, which also places each page near the core that will use it.
static void parallel_set(void *to, unsigned char value, size_t bytes) {
#pragma omp parallel for num_threads(host_threads()) schedule(static)
    for (size_t at = 0; at < bytes; at += HUGE_PAGE)
        memset((char *)to + at, value, smaller(HUGE_PAGE, (int64_t)(bytes - at)));
}

void parallel_copy(void *to, const void *from, size_t bytes) {
#pragma omp parallel for num_threads(host_threads()) schedule(static)
    for (size_t at = 0; at < bytes; at += HUGE_PAGE)
        memcpy((char *)to + at, (const char *)from + at, smaller(HUGE_PAGE, (int64_t)(bytes - at)));
}

static void fill_array(const Storage *storage, int a) {
    const Point *point = &storage->point;
    const Array *array = &storage->arrays.at[a];
    if (point->settings->load && is_input(array)) {
        npy_load(point->settings->load, array, storage->host[a]);
        return;
    }
    if (!point->workload->fill)
        fail(EXIT_USAGE, "workload %s has inputs but no fill", point->workload->name);
    const int64_t elements = array_elements(array);
#pragma omp parallel for num_threads(host_threads()) schedule(static)
    for (int64_t i = 0; i < elements; i++)
        element_set(storage->host[a], array->type, i, point->workload->fill(&point->problem, a, i));
}

static bool is_transferred(const Storage *storage, int a) {
    return storage->leaves_host && !is_address_only(storage, a) && bytes_of(storage, a) > 0;
}

static void unpin_first(const Storage *storage, int count) {
    for (int a = 0; a < count; a++)
        if (is_transferred(storage, a))
            device_unpin(storage->host[a]);
}

static bool pin_all(const Storage *storage) {
    for (int a = 0; a < storage->count; a++)
        if (is_transferred(storage, a) && !device_pin(storage->host[a], bytes_of(storage, a))) {
            unpin_first(storage, a);
            return false;
        }
    return true;
}

bool storage_create(Storage *storage, const Point *point) {
    *storage = (Storage){.point = *point,
                         .arrays = point->workload->arrays(&point->problem),
                         .leaves_host = point_leaves_host(point)};
    for (int a = 0; a < array_count(&storage->arrays); a++) {
        const size_t bytes = bytes_of(storage, a);
        storage->host[a] =
            is_address_only(storage, a) ? reserve_addresses(bytes) : allocate_pages(bytes);
        if (!storage->host[a]) {
            storage_destroy(storage);
            return false;
        }
        storage->count++;
    }
    for (int a = 0; a < storage->count; a++)
        if (storage->arrays.at[a].role == INPUT || storage->arrays.at[a].role == TABLE)
            fill_array(storage, a);
    storage->changed = true;
    storage_reset(storage);
    storage->pinned = storage->leaves_host && point->memory == PINNED && pin_all(storage);
    return true;
}

void storage_destroy(Storage *storage) {
    storage_unmap(storage);
    if (storage->pinned)
        unpin_first(storage, storage->count);
    for (int a = 0; a < storage->count; a++) {
        if (is_address_only(storage, a))
            munmap(storage->host[a], bytes_of(storage, a) + 1);
        else
            free(storage->host[a]);
    }
    *storage = (Storage){0};
}

bool storage_serves(const Storage *storage, const Point *point) {
    const Problem *held = &storage->point.problem;
    if (storage->point.workload != point->workload || held->n != point->problem.n ||
        held->seed != point->problem.seed || storage->point.memory != point->memory ||
        storage->leaves_host != point_leaves_host(point))
        return false;
    const Arrays wanted = point->workload->arrays(&point->problem);
    for (int a = 0; a < storage->count; a++)
        if (array_bytes(&wanted.at[a]) != array_bytes(&storage->arrays.at[a]))
            return false;
    for (int o = 0; o < MAX_OPTIONS; o++)
        if (held->option[o] != point->problem.option[o])
            return false;
    return true;
}

Problem storage_problem(const Storage *storage, const Point *point) {
    Problem problem = point->problem;
    problem.block = device_block(point->block);
    for (int a = 0; a < storage->count; a++)
        problem.array[a] = storage->host[a];
    return problem;
}

void storage_reset(Storage *storage) {
    if (!storage->changed)
        return;
    for (int a = 0; a < storage->count; a++) {
        if (storage->arrays.at[a].role == UPDATED)
            fill_array(storage, a);
        else if (!is_uploaded(&storage->arrays.at[a]) && !is_address_only(storage, a))
            parallel_set(storage->host[a], POISON, bytes_of(storage, a));
    }
    storage->changed = false;
}

void storage_save(const Storage *storage, const char *folder) {
    for (int a = 0; a < storage->count; a++)
        if (is_input(&storage->arrays.at[a]) || is_result(&storage->arrays.at[a]))
            npy_save(folder, &storage->arrays.at[a], storage->host[a]);
}

static bool is_on_device(const Storage *storage, int a) {
    return storage->leaves_host && bytes_of(storage, a) > 0;
}

void storage_map(Storage *storage) {
    for (int a = 0; !storage->mapped && a < storage->count; a++)
        if (is_on_device(storage, a) && !device_allocate(storage->host[a], bytes_of(storage, a)))
            fail(EXIT_MACHINE,
                 "the device has %.0f bytes available, but %s needs %zu; is another "
                 "program using it?",
                 device_free_bytes(), storage->arrays.at[a].name, bytes_of(storage, a));
    storage->mapped = true;
}

void storage_unmap(Storage *storage) {
    for (int a = 0; storage->mapped && a < storage->count; a++)
        if (is_on_device(storage, a))
            device_release(storage->host[a]);
    storage->mapped = false;
}

void storage_poison_device(const Storage *storage) {
    for (int a = 0; a < storage->count; a++)
        if (is_on_device(storage, a) && !is_uploaded(&storage->arrays.at[a]))
            device_set_bytes(storage->host[a], POISON, bytes_of(storage, a));
}

void storage_upload(const Storage *storage) {
    for (int a = 0; a < storage->count; a++)
        if (is_on_device(storage, a) && is_uploaded(&storage->arrays.at[a]))
            device_upload(storage->host[a], bytes_of(storage, a));
}

void storage_download(Storage *storage, const Problem *after) {
    for (int a = 0; a < storage->count; a++) {
        if (!storage->leaves_host)
            storage->host[a] = after->array[a];
        else if (is_on_device(storage, a) && is_result(&storage->arrays.at[a]))
            device_download(storage->host[a], after->array[a], bytes_of(storage, a));
    }
    storage->changed = true;
}
