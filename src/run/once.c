#include "once.h"

#include <stdio.h>

#include "array.h"
#include "base/fail.h"
#include "storage.h"
#include "timeline.h"

static void map_array(char *data, size_t bytes, bool is_copied) {
#pragma omp target enter data map(to : data[0 : bytes]) if (is_copied)
#pragma omp target enter data map(alloc : data[0 : bytes]) if (!is_copied)
}

static void unmap_array(char *data, size_t bytes) {
#pragma omp target exit data map(delete : data[0 : bytes])
}

void run_once(Point point) {
    point_take_fallback(&point);
    const char *reason = point_declines(&point);
    if (reason) {
        fprintf(stderr, "offbench: %s %s was not run: %s\n", point.workload->name,
                point.variant.name, reason);
        return;
    }
    Storage storage;
    Point on_host = point; // so that scratch arrays too have memory there
    on_host.variant.run = point.workload->reference;
    if (isinf(point.size) || !storage_create(&storage, &on_host))
        fail(EXIT_MACHINE, "the host refused memory for the arrays; give a smaller --size");
    timeline_reset(true);
    for (int a = 0; a < storage.count; a++)
        map_array(storage.host[a], storage_bytes(&storage, a), is_uploaded(&storage.arrays.at[a]));
    Problem problem = storage_problem(&storage, &point);
    point.variant.run(&problem);
    for (int a = 0; a < storage.count; a++)
        unmap_array(storage.host[a], storage_bytes(&storage, a));
    storage_destroy(&storage);
}
