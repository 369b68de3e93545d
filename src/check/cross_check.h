// A second kernel's results, kept where kernels run, so that all of a large result can be compared
// without moving it.
#pragma once

#include "run/storage.h"

typedef struct {
    Block results[MAX_ARRAYS];
    bool on_device;
} CrossCheck;

// Runs `kernel` on `start`, whose arrays are the storage's.
CrossCheck cross_check_run(Kernel *kernel, const Problem *start, Storage *storage);
void cross_check_free(CrossCheck *cross_check);

// Finds the elements of the mapped array `a` that are not finite, or that differ from the second
// kernel's by more than `share` of its size. Returns their number, or more than `most` if there are
// more.
int64_t cross_check_differences(const CrossCheck *cross_check, const Storage *storage, int a,
                                double share, int64_t *indices, int64_t most);
