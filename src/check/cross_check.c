#include "cross_check.h"

#include "base/device.h"
#include "base/elements.h"
#include "base/fail.h"
#include "run/digest.h"
#include "run/execute.h"

static void keep(CrossCheck *cross_check, const Storage *storage, int a) {
    Block *kept = &cross_check->results[a];
    const size_t bytes = storage_bytes(storage, a);
    const bool has_room = cross_check->on_device
                              ? block_reserve(kept, bytes) && device_allocate(kept->data, bytes)
                              : block_allocate(kept, bytes);
    if (!has_room)
        fail(EXIT_MACHINE, "out of %s memory: checking %s needs %zu bytes",
             cross_check->on_device ? "device" : "host", storage->arrays.at[a].name, bytes);
    if (cross_check->on_device)
        device_copy(kept->data, storage->place[a], bytes);
    else
        parallel_copy(kept->data, storage->place[a], bytes);
}

CrossCheck cross_check_run(Kernel *kernel, const Problem *start, Storage *storage) {
    CrossCheck cross_check = {.on_device = storage->leaves_host};
    execute_other(kernel, start, storage);
    for (int a = 0; a < storage->count; a++)
        if (is_result(&storage->arrays.at[a]) && storage_bytes(storage, a) > 0)
            keep(&cross_check, storage, a);
    storage_unmap(storage);
    return cross_check;
}

void cross_check_free(CrossCheck *cross_check) {
    for (int a = 0; a < MAX_ARRAYS; a++) {
        if (cross_check->on_device && cross_check->results[a].data)
            device_release(cross_check->results[a].data);
        block_free(&cross_check->results[a]);
    }
}

// Near underflow a number has too few digits for a share of it to mean anything.
INLINE bool is_near(double found, double wanted, double share, double underflow) {
    return fabs(wanted) <= DBL_MAX && fabs(found - wanted) <= share * (fabs(wanted) + underflow);
}

INLINE bool agree(const char *found, const char *wanted, Type type, int64_t i, double share) {
    if (type == F64)
        return is_near(((const double *)found)[i], ((const double *)wanted)[i], share, 0x1p-900);
    if (type == F32)
        return is_near(((const float *)found)[i], ((const float *)wanted)[i], share, FLT_MIN);
    if (type == I64 || type == UNSIGNED_64)
        return ((const int64_t *)found)[i] == ((const int64_t *)wanted)[i];
    if (type == I32 || type == UNSIGNED_32)
        return ((const int32_t *)found)[i] == ((const int32_t *)wanted)[i];
    if (type == UNSIGNED_16)
        return ((const uint16_t *)found)[i] == ((const uint16_t *)wanted)[i];
    return found[i] == wanted[i];
}

int64_t cross_check_differences(const CrossCheck *cross_check, const Storage *storage, int a,
                                double share, int64_t *indices, int64_t most) {
    const char *found = storage->place[a], *wanted = cross_check->results[a].data;
    const Type type = part_type(storage->arrays.at[a].type);
    const Shape shape = shape_of(&storage->arrays.at[a]);
    const int64_t elements = array_elements(&storage->arrays.at[a]);
    const int teams = scan_teams(elements), width = scan_width();
    int64_t count = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(width) \
    map(to : shape) map(tofrom : count) map(from : indices[0 : most])
    for (int64_t i = 0; i < elements; i++) {
        if (agree(found, wanted, type, i, share) || in_border(&shape, i))
            continue;
        int64_t slot;
#pragma omp atomic read
        slot = count;
        if (slot > most) // or a result that is all wrong would queue for one counter
            continue;
#pragma omp atomic capture
        slot = count++;
        if (slot < most)
            indices[slot] = i;
    }
    return count;
}
