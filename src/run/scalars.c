#include "scalars.h"

#include <string.h>

#include "base/device.h"
#include "base/elements.h"

// It shows that an output was written even if that was with its old value.
static const unsigned char UNWRITTEN[sizeof(double _Complex)] = {0xa5, 0xc3, 0xa5, 0xc3,
                                                                 0xa5, 0xc3, 0xf5, 0xff};

static bool is_scalar_result(const Storage *storage, int a) {
    const Array *array = &storage->arrays.at[a];
    return storage_on_device(storage, a) && is_result(array) &&
           array_elements(array) == part_count(array->type);
}

void scalars_watch(Scalars *scalars, const Storage *storage) {
    for (int a = 0; a < storage->count; a++) {
        if (!is_scalar_result(storage, a))
            continue;
        memcpy(scalars->earlier[a], storage->host[a], storage_bytes(storage, a));
        if (storage->arrays.at[a].role == OUTPUT)
            memcpy(storage->host[a], UNWRITTEN, storage_bytes(storage, a));
    }
}

void scalars_collect(const Scalars *scalars, Storage *storage) {
    for (int a = 0; a < storage->count; a++) {
        if (!is_scalar_result(storage, a))
            continue;
        const size_t bytes = storage_bytes(storage, a);
        const void *before = storage->arrays.at[a].role == OUTPUT ? UNWRITTEN : scalars->earlier[a];
        if (memcmp(storage->host[a], before, bytes) == 0) {
            memcpy(storage->host[a], scalars->earlier[a], bytes);
            continue;
        }
        device_upload(storage->place[a], 0, storage->host[a], bytes);
        storage->stepped = storage->written = true;
    }
}
